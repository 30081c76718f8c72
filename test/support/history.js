import { documentsOf } from "../../src/format/documents.ts";
import { stepsOf } from "../../src/history/steps.ts";
import { plainText } from "../../src/history/text-change.ts";
import { advanceTo } from "../../src/repository/walk.ts";
import { Text } from "../../src/text/text.ts";
import { MemoryVault, machine, run } from "./memory-vault.js";

/** The steps of a history that no vault holds. Each version is files by name, and its id is its number. */
export function stepsThrough(versions, infoOf = () => ({})) {
  async function* walk() {
    const texts = new Map();
    const documents = documentsOf(texts);
    let number = 0;
    for (const version of versions) {
      const info = { snapshot_id: number, ...infoOf(number++) };
      yield { info, documents, afterGap: false, ...advanceTo(texts, new Map(Object.entries(version))) };
    }
  }
  return stepsOf(walk());
}

export function blamedLines(authorship, name, document) {
  const lines = authorship.linesOf(name, plainText(new Text(document)));
  return Array.from(lines, (line) => ({ ...line, text: String(line.text) }));
}

/** A label in a vault of its own, on which operations run in this process. */
export class Story {
  vault = new MemoryVault(2 ** 30);
  home = machine().home;
  files = {};

  /** Stores the files with these laid over them, where null removes one, and returns the snapshot's id. */
  async save(changes, origin = {}) {
    this.files = Object.fromEntries(Object.entries({ ...this.files, ...changes }).filter(([, text]) => text !== null));
    return (await this.ok("backup", { documents: this.files }, origin)).snapshot_id;
  }

  append(name, text, origin) {
    return this.save({ [name]: (this.files[name] ?? "") + text }, origin);
  }

  ask(name, args = {}, options = {}) {
    return run(name, args, { vault: "local", home: this.home, ...options }, { vault: this.vault });
  }

  async ok(name, args, options) {
    const { result, error } = await this.ask(name, args, options);
    if (error) throw new Error(`${name}: ${error.code}: ${error.message}`);
    return result;
  }
}

import assert from "node:assert/strict";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { test } from "node:test";
import { filesUnder, temporaryFolder } from "./agent.js";
import { MemoryVault, machine } from "./memory-vault.js";

/** A folder that holds these files. */
export function folderOf(files, folder = temporaryFolder()) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

/** The regular files in a folder, as text or, with null, as bytes. */
export function contentOf(folder, encoding = "utf8") {
  return Object.fromEntries(filesUnder(folder).map((path) => [relative(folder, path), readFileSync(path, encoding)]));
}

/** A machine and a vault of its own in this process, with a method for each way to ask. */
export function memory(options = {}, context = {}) {
  const vault = new MemoryVault();
  const user = machine(options, context);
  const ask = (action, args) => user.ask(vault, { action, ...args });
  const ok = (action, args) => user.ok(vault, { action, ...args });
  const fails = async (action, args, code, cause) => {
    const { error } = await ask(action, args);
    assert.equal(error?.code, code, `${JSON.stringify(args)}: ${error?.message}`);
    assert.match(error.message, cause);
  };
  const store = async (documents, more) => (await ok("backup", { documents, ...more })).snapshot_id;
  return { vault, home: user.home, ask, ok, fails, store };
}

export function inBothFormats(title, body) {
  for (const format of [1, 2]) test(`${title} (format ${format})`, (t) => body(format, t));
}

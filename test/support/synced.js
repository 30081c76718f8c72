import assert from "node:assert/strict";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { Context } from "../../src/operations/context.ts";
import { storeFor } from "../../src/operations/stores.ts";
import { filesUnder, temporaryFolder } from "./agent.js";
import { contentOf, folderOf } from "./folders.js";
import { intercepted, MemoryVault, outage, run } from "./memory-vault.js";

/** A machine in this process, with a folder that it syncs. */
export class Replica {
  constructor(vault, options = {}) {
    this.vault = vault;
    this.options = { vault: "local", home: temporaryFolder(), ...options };
    this.dir = temporaryFolder();
  }

  get files() {
    return existsSync(this.dir) ? contentOf(this.dir) : {};
  }

  /** Null deletes. */
  write(files) {
    const entries = Object.entries(files);
    for (const [name] of entries.filter(([, text]) => text === null)) rmSync(join(this.dir, name));
    folderOf(Object.fromEntries(entries.filter(([, text]) => text !== null)), this.dir);
    return this;
  }

  append(name, text) {
    return this.write({ [name]: (this.files[name] ?? "") + text });
  }

  ask(name, args = {}, vault = this.vault) {
    return run(name, args, this.options, { vault, caller: "command" });
  }

  async ok(name, args, vault) {
    const answer = await this.ask(name, args, vault);
    assert.equal(answer.status, "ok", JSON.stringify(answer.error));
    return answer.result;
  }

  trySync(args, vault) {
    return this.ask("sync", { dir: this.dir, ...args }, vault);
  }

  /** The result, with its warnings by code. */
  async sync(args, vault) {
    const { status, result, error, warnings = [] } = await this.trySync(args, vault);
    assert.equal(status, "ok", JSON.stringify(error));
    return { ...result, warnings: Object.fromEntries(warnings.map(({ code, message }) => [code, message])) };
  }

  async syncOffline(args) {
    const away = intercepted(this.vault, () => Promise.reject(outage()));
    assert.equal((await this.trySync(args, away)).error?.code, "VAULT_UNAVAILABLE");
  }

  stored(snapshot_id) {
    return this.ok("restore", snapshot_id ? { snapshot_id } : {});
  }

  /** Each snapshot's info with its documents, oldest first. */
  async history() {
    const snapshots = [];
    for (const info of (await this.ok("list_snapshots", { label: "default" })).reverse()) {
      snapshots.push({ ...info, documents: await this.stored(info.snapshot_id) });
    }
    return snapshots;
  }

  /** All that sync keeps on this machine, inflated where it is not encrypted. */
  kept() {
    const readable = (bytes) => (bytes[0] === 0x1f ? gunzipSync(bytes) : bytes).toString();
    return filesUnder(join(this.options.home, "sync"))
      .map((path) => readable(readFileSync(path)))
      .join("\n");
  }
}

/** Every snapshot, as a new machine reads it. */
export async function historyOf(vault, options = {}) {
  const context = new Context({ vault: "local", ...options, home: temporaryFolder() }, { vault });
  return (await storeFor(context, "default", "read")).walk();
}

/** Two machines that have synced these files. */
export async function pair(files, options = {}, vault = new MemoryVault()) {
  const [a, b] = ["a", "b"].map((machine) => new Replica(vault, { machine, ...options }));
  await a.write(files).sync();
  await b.sync();
  return { a, b, vault };
}

/** Syncs each in turn until all have had the last change, and gives the files that they all have. */
export async function settled(...replicas) {
  for (const replica of [...replicas, ...replicas]) await replica.sync();
  for (const replica of replicas) assert.deepEqual(replica.files, replicas[0].files);
  return replicas[0].files;
}

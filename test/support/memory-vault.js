import assert from "node:assert/strict";
import { ColonyMemoryError } from "../../src/errors.ts";
import { loadOperation } from "../../src/operations/list.ts";
import { answer, perform } from "../../src/operations/run.ts";
import { temporaryFolder } from "./agent.js";

export const outage = () => new ColonyMemoryError("VAULT_UNAVAILABLE", "The test cut this request.");

/** Runs any operation in this process, and gives its envelope. */
export async function run(name, args, options, contextOptions) {
  return perform(name, await loadOperation(name), args, options, contextOptions);
}

/** A vault in memory, for tests that need thousands of runs or control over every request. */
export class MemoryVault {
  id = "memory";
  location = "memory";
  metered = true;
  files = new Map();
  #version = 0;

  constructor(quota = 10 * 1024 * 1024) {
    this.quota = quota;
  }

  get used() {
    return [...this.files.values()].reduce((total, file) => total + Buffer.byteLength(file.content), 0);
  }

  async get(name) {
    const file = this.files.get(name);
    return file ? { content: file.content, etag: file.etag } : null;
  }

  async put(name, content, condition) {
    const old = this.files.get(name);
    if (condition && (condition.ifAbsent ? old : old?.etag !== condition.ifMatch)) return false;
    const size = Buffer.byteLength(content);
    if (size > 1_000_000 || this.used - Buffer.byteLength(old?.content ?? "") + size > this.quota) {
      throw new ColonyMemoryError("QuotaExceeded", "The vault is full.");
    }
    this.files.set(name, { content, etag: `v${++this.#version}`, modifiedAt: Date.now() });
    return true;
  }

  async remove(name) {
    this.files.delete(name);
  }

  async list(prefix) {
    return [...this.files]
      .filter(([name]) => name.startsWith(prefix))
      .map(([name, { content, modifiedAt }]) => ({ name, size: Buffer.byteLength(content), modifiedAt }));
  }

  async usage() {
    const { quota, used } = this;
    return { quota_bytes: quota, used_bytes: used, available_bytes: quota - used, file_count: this.files.size };
  }

  clone() {
    return Object.assign(new MemoryVault(this.quota), { files: new Map(this.files) }).#after(this.#version);
  }

  #after(version) {
    this.#version = version;
    return this;
  }
}

/** The same vault, with every request passing through `around({method, name}, perform)`. */
export function intercepted(vault, around) {
  const methods = ["get", "put", "remove", "list", "usage"].map((method) => [
    method,
    async (...args) => around({ method, name: args[0], condition: args[2] }, () => vault[method](...args)),
  ]);
  return { id: vault.id, location: vault.location, metered: vault.metered, ...Object.fromEntries(methods) };
}

/** The vault as a process sees it that dies at its request number `step`. That request lands if `lands`. */
export function crashingAt(vault, step, lands) {
  const crash = { happened: false };
  let count = 0;
  crash.vault = intercepted(vault, async (_, perform) => {
    const number = count++;
    if (number < step) return perform();
    crash.happened = true;
    if (number === step && lands) await perform();
    throw outage();
  });
  return crash;
}

/** Runs requests in this process, from one machine. */
export function machine(options = {}, context = {}) {
  const home = options.home ?? temporaryFolder();
  const ask = (vault, request) => answer(request, { vault: "local", ...options, home }, { vault, ...context });
  const ok = async (vault, request) => {
    const reply = await ask(vault, request);
    if (reply.status !== "ok") throw new Error(`${request.action}: ${reply.error.code}: ${reply.error.message}`);
    return reply.result;
  };
  const fails = async (vault, request, code, message = /./) => {
    const { error } = await ask(vault, request);
    assert.equal(error?.code, code, error?.message);
    assert.match(error.message, message);
  };
  const backup = (vault, documents, more) => ok(vault, { action: "backup", documents, ...more });
  const restore = (vault, more) => ok(vault, { action: "restore", ...more });
  const ids = async (vault) =>
    (await ok(vault, { action: "list_snapshots", label: "default" })).map((info) => info.snapshot_id);
  return { home, ask, ok, fails, backup, restore, ids };
}

/** The same vault, and a list of the requests made of it. */
export function logged(vault) {
  const log = [];
  const spy = intercepted(vault, (request, perform) => log.push(request) && perform());
  return { vault: spy, log, writes: () => log.filter(({ method }) => method === "put" || method === "remove") };
}

/** The same vault, which runs `meanwhile` once, just before the first request that `matches`. */
export function interrupted(vault, matches, meanwhile) {
  let done = false;
  return intercepted(vault, async (request, perform) => {
    if (!done && matches(request)) {
      done = true;
      await meanwhile(perform);
    }
    return perform();
  });
}

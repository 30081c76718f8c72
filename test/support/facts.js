import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import Libsql from "libsql";
import { filesUnder } from "./agent.js";
import { MemoryVault, machine } from "./memory-vault.js";

export const HOUR = 3_600_000;
export const keysOf = (facts) => facts.map((fact) => fact.key);
export const storeFile = (home, name) => join(home, "facts/default", name);

/** A machine that runs the memory actions in this process. `write` is `memory_write`, and so on. */
export function keeper(options = {}, vault = new MemoryVault()) {
  const { home, ask, ok } = machine(options);
  const call = (name, args) => ok(vault, { action: `memory_${name}`, ...args });
  const reply = (name, args) => ask(vault, { action: `memory_${name}`, ...args });
  const actions = ["write", "recall", "list", "forget", "promote", "enable", "sync", "context", "curate"];
  return {
    ...Object.fromEntries(actions.map((name) => [name, (args) => call(name, args)])),
    home,
    reply,
    with: (more, otherVault = vault) => keeper({ ...options, home, ...more }, otherVault),
    find: async (query, more) => keysOf(await call("recall", { query, ...more })),
    value: async (key, more) => (await call("recall", { key, ...more })).value,
    history: async (key) => (await call("recall", { key, history: true })).history.map((entry) => entry.value),
    async fails(name, args, code, message = /./) {
      const { error } = await reply(name, args);
      assert.equal(error?.code, code, error?.message);
      assert.match(error.message, message);
      return error;
    },
  };
}

/** Runs SQL on a store from outside the product. */
export function sql(home, text, ...parameters) {
  const statement = new Libsql(storeFile(home, "facts.db")).prepare(text);
  return statement.reader ? statement.raw().all(parameters) : statement.run(parameters);
}

export const bytesUnder = (folder) => Buffer.concat(filesUnder(folder).map((path) => readFileSync(path)));

/** Stops the clock for one test, and returns a function that sets it to so many hours from the start. */
export function clock(t) {
  const start = Date.parse("2030-01-01T00:00:00Z");
  t.mock.timers.enable({ apis: ["Date"], now: start });
  return (hours) => t.mock.timers.setTime(start + hours * HOUR);
}

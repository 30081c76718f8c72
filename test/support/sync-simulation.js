// Machines that edit, rename, delete, go offline, prune, purge and are killed, against one metered vault.
// Every line is written once, so each can be followed to the end.
import assert from "node:assert/strict";
import crypto from "node:crypto";
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { generateSecret } from "../../src/crypto/age.ts";
import { sha256Hex } from "../../src/crypto/hash.ts";
import { ColonyMemoryError } from "../../src/errors.ts";
import { filesUnder, noise } from "./agent.js";
import { intercepted, logged, MemoryVault, outage } from "./memory-vault.js";
import { makeRepeatable } from "./repeatable.js";
import { historyOf, Replica } from "./synced.js";

const WRITES_AN_HOUR = 60;
const STEPS_AN_HOUR = 80;
const FILE_WRITES = ["writeFileSync", "renameSync", "rmSync", "rmdirSync", "mkdirSync", "truncateSync"];
const STAGED = ".colony-memory-tmp";
const EXPECTED_FAILURES = ["VAULT_UNAVAILABLE", "RATE_LIMITED", "QuotaExceeded"];

const KINDS = {
  md: { split: (text) => text.split("\n").filter(Boolean), join: (lines) => `${lines.join("\n")}\n` },
  txt: { split: (text) => text.split(/\r?\n/).filter(Boolean), join: (lines) => lines.join("\r\n\r\n") },
  jsonl: {
    split: (text) => text.split("\n").filter(Boolean).map(JSON.parse),
    join: (lines) => lines.map((line) => `${JSON.stringify(line)}\n`).join(""),
  },
  json: { split: (text) => JSON.parse(text).lines, join: (lines) => JSON.stringify({ lines }, null, 2) },
};
const kindOf = (name) => KINDS[name.split(".").at(-1)];
const filesOf = (machine) => Object.entries(machine.files).filter(([name]) => !name.endsWith(STAGED));
const idOf = (line) => line.split(" ")[0];
const idsIn = (files) => files.flatMap(([name, text]) => kindOf(name).split(text).map(idOf));
/** A file keeps the start of its name through every rename. */
const familyOf = (name) => /f\d+/.exec(name)[0];

/** Gives what happened, in counts, and a hash of the vault at the end. A seed's run is the same every time. */
export async function simulate(t, seed, steps) {
  // Recognising purged text is slow on purpose, and every machine asks for the same hashes.
  const [{ scryptSync }, hashes] = [crypto, new Map()];
  t.mock.method(crypto, "scryptSync", (...args) => {
    const key = JSON.stringify(args);
    return hashes.get(key) ?? hashes.set(key, scryptSync(...args)).get(key);
  });
  const pass = makeRepeatable(t, seed);
  const options = seed % 4 === 3 ? { secret: await generateSecret() } : {};
  return new Simulation(seed, options).run(steps, pass);
}

class Simulation {
  vault = new MemoryVault(45_000);
  /** By line: its file's family. */
  written = new Map();
  deleted = new Set();
  /** The families whose lines may come back, as an edit outlives its file's deletion. */
  mayReturn = new Set();
  purged = [];
  counts = { syncs: 0, merges: 0, kills: 0, refusals: 0 };
  #writes = 0;
  #serial = 0;
  #random;

  constructor(seed, options) {
    this.#random = seed * 2654435761;
    this.options = options;
    this.machines = Array.from({ length: 3 + (seed % 3) }, () => new Replica(this.#metered(), options));
  }

  below(limit) {
    this.#random = (Math.imul(this.#random, 1664525) + 1013904223) >>> 0;
    return Math.floor((this.#random / 2 ** 32) * limit);
  }

  pick(items) {
    return items[this.below(items.length)];
  }

  async run(steps, pass) {
    for (let count = 0; count < 8; count++) this.create(this.machines[0]);
    for (const machine of this.machines) await machine.sync();
    const weights = {
      edit: 36,
      create: 2,
      rename: 3,
      remove: 1,
      sync: 22,
      kill: 14,
      busy: 5,
      travel: 5,
      prune: 2,
      purge: 2,
    };
    const actions = Object.entries(weights).flatMap(([action, weight]) => Array(weight).fill(action));
    for (let step = 1; step <= steps; step++) {
      await this[this.pick(actions)](this.pick(this.machines));
      pass(3_600_000 / STEPS_AN_HOUR);
      // The agent's other files take their share of each hour's writes.
      if (step % STEPS_AN_HOUR === 40) this.#writes = step % (2 * STEPS_AN_HOUR) === 40 ? 55 : this.below(40);
    }
    await this.#check();
    return { ...this.counts, vault: sha256Hex(JSON.stringify([...this.vault.files])).slice(0, 12) };
  }

  #line(family) {
    const id = `L${++this.#serial}`;
    this.written.set(id, family);
    return `${id} key-${id}-end ${noise(60, id)}`;
  }

  #write(machine, files) {
    backdate(machine.write(files));
  }

  create(machine) {
    const family = `f${++this.#serial}`;
    const name = `${family}.${this.pick(Object.keys(KINDS))}`;
    this.#write(machine, { [name]: kindOf(name).join(Array.from({ length: 8 }, () => this.#line(family))) });
  }

  edit(machine) {
    const [name, text] = this.pick(filesOf(machine));
    const lines = kindOf(name).split(text);
    const at = this.pick([lines.length, this.below(lines.length)]);
    const added = Array.from({ length: this.below(3) }, () => this.#line(familyOf(name)));
    const removed = lines.splice(at, lines.length > 6 ? this.below(2) : 0, ...added).map(idOf);
    for (const id of removed) this.deleted.add(id);
    this.#write(machine, { [name]: kindOf(name).join(lines) });
    return removed;
  }

  rename(machine) {
    const [name, text] = this.pick(filesOf(machine));
    const newName = `${this.pick(["", "old/"])}${familyOf(name)}-${++this.#serial}.${name.split(".").at(-1)}`;
    this.#write(machine, { [name]: null, [newName]: text });
  }

  remove(machine) {
    if (filesOf(machine).length < 7) return;
    const file = this.pick(filesOf(machine));
    for (const id of idsIn([file])) this.deleted.add(id);
    this.mayReturn.add(familyOf(file[0]));
    machine.write({ [file[0]]: null });
  }

  travel(machine) {
    machine.isOffline = !machine.isOffline && this.below(2) === 0;
  }

  prune(machine) {
    return machine.ask("prune", { keep: 1 + this.below(4) });
  }

  async purge(machine) {
    const { result: documents } = await machine.ask("restore");
    const text = `key-${this.pick(idsIn(Object.entries(documents)))}-end`;
    if ((await machine.ask("purge", { text })).status === "ok") this.purged.push(text);
  }

  /** Whatever a sync takes off the disk, killed or not, can be had from a snapshot. */
  async sync(machine, attempt = (vault) => machine.trySync({}, vault)) {
    const before = idsIn(filesOf(machine));
    const earlier = this.vault.clone();
    const away = intercepted(machine.vault, () => Promise.reject(outage()));
    const answer = await attempt(machine.isOffline ? away : machine.vault);
    backdate(machine);
    this.counts.syncs++;
    if (answer?.error) {
      assert.ok(EXPECTED_FAILURES.includes(answer.error.code), JSON.stringify(answer.error));
      if (!machine.isOffline) this.counts.refusals++;
    } else if (answer) this.counts.merges += answer.result.merged.length;
    const after = new Set(idsIn(filesOf(machine)));
    const gone = before.filter((id) => !after.has(id) && !machine.deletedMeanwhile?.has(id));
    if (gone.length === 0) return;
    // A full vault is thinned by the same commit.
    const stored = `${await this.#history(this.vault)}${await this.#history(earlier)}`;
    for (const id of gone) assert.ok(stored.includes(`${id} `), `${id} is in no snapshot`);
  }

  /** The agent edits while a request is under way. */
  async busy(machine) {
    let countdown = this.below(3);
    const editing = (vault) =>
      intercepted(vault, async (_, perform) => {
        if (countdown-- !== 0) return perform();
        machine.deletedMeanwhile = new Set(this.edit(machine));
        return perform();
      });
    await this.sync(machine, (vault) => machine.trySync({}, editing(vault)));
  }

  /** From some request or file write on, nothing that the process does has any effect. */
  kill(machine) {
    return this.sync(machine, async (vault) => {
      let countdown = this.below(45);
      const dies = () => {
        if (countdown-- <= 0) throw new Error("Killed.");
      };
      const real = Object.fromEntries(FILE_WRITES.map((name) => [name, fs[name]]));
      for (const name of FILE_WRITES) fs[name] = (...args) => dies() ?? real[name](...args);
      syncBuiltinESMExports();
      const mortal = intercepted(vault, async (_, perform) => {
        dies();
        return perform().finally(dies);
      });
      const answer = await machine.trySync({}, mortal);
      Object.assign(fs, real);
      syncBuiltinESMExports();
      if (countdown >= 0) return answer;
      this.counts.kills++;
      unlock(machine);
    });
  }

  #metered() {
    return intercepted(this.vault, ({ method }, perform) => {
      const isWrite = method === "put" || method === "remove";
      if (isWrite && ++this.#writes > WRITES_AN_HOUR) throw new ColonyMemoryError("RATE_LIMITED", "The hour is spent.");
      return perform();
    });
  }

  async #history(vault) {
    const texts = new Set();
    for await (const { documents } of await historyOf(vault, this.options)) {
      for (const text of documents.values()) texts.add(text);
    }
    return [...texts].join("\n");
  }

  async #check() {
    for (const machine of [...this.machines, ...this.machines]) {
      this.#writes = 0;
      await machine.sync({ accept_loss: true });
    }
    const { files } = this.machines[0];
    for (const machine of this.machines) {
      const spy = logged(this.vault);
      await machine.sync({}, spy.vault);
      assert.deepEqual([machine.files, spy.writes()], [files, []]);
    }
    const present = idsIn(Object.entries(files));
    for (const [id, family] of this.written) {
      const count = present.filter((other) => other === id).length;
      if (!this.deleted.has(id)) assert.equal(count, 1, `${id} of ${family} is there ${count} times`);
      else if (!this.mayReturn.has(family)) assert.equal(count, 0, `${id} of ${family} came back`);
    }
    const everything = [await this.#history(this.vault), ...this.machines.map((machine) => machine.kept())].join();
    for (const text of this.purged) assert.ok(!everything.includes(text), `${text} came back`);
  }
}

/** A file's time is stored with it, so what was written at the real time gets the simulation's. */
function backdate({ dir }) {
  const time = new Date(Date.now() - 1000);
  for (const path of filesUnder(dir)) {
    if (fs.statSync(path).mtime.getFullYear() < time.getFullYear() - 1) fs.utimesSync(path, time, time);
  }
}

/** Locks bear this process's id, which unlike a killed one's is still alive. */
function unlock({ options }) {
  for (const path of filesUnder(options.home).filter((path) => /\.lock$|[/\\]locks[/\\]/.test(path))) fs.rmSync(path);
}

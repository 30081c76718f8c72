import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { API_KEY, ColonyServer } from "./colony-server.js";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const EXECUTABLE = join(ROOT, "bin/colony-memory.js");

const scratch = mkdtempSync(join(tmpdir(), "colony-memory-test-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));

export const temporaryFolder = () => mkdtempSync(join(scratch, "t"));
export const fixture = (name) => JSON.parse(readFileSync(join(ROOT, "fixtures", name), "utf8"));

/** Text that is the same on every run, and that gzip shrinks by only a quarter. */
export function noise(length, seed = "") {
  return createHash("shake256", { outputLength: length }).update(String(seed)).digest("base64").slice(0, length);
}

export function filesUnder(folder) {
  const entries = readdirSync(folder, { recursive: true, withFileTypes: true });
  return entries.filter((entry) => entry.isFile()).map((entry) => join(entry.parentPath, entry.name));
}

/** Collects a child's output. */
export function finished(child) {
  child.stdin?.on("error", () => {});
  const text = async (stream) => Buffer.concat(await stream.toArray()).toString();
  const exit = new Promise((resolve, reject) => child.on("close", resolve).on("error", reject));
  return Promise.all([exit, text(child.stdout), text(child.stderr)]).then(([code, stdout, stderr]) => ({
    code,
    stdout,
    stderr,
  }));
}

/** A user of the built executable, with a home of its own and none of this machine's settings. */
export class Agent {
  constructor(env = {}) {
    this.home = env.COLONY_MEMORY_HOME ?? temporaryFolder();
    this.env = { PATH: process.env.PATH, HOME: this.home, COLONY_MEMORY_HOME: this.home, ...env };
  }

  /** The same machine with other settings. */
  with(env) {
    return new Agent({ ...this.env, ...env });
  }

  /** The same settings on a new machine. */
  elsewhere(env = {}) {
    const home = temporaryFolder();
    return this.with({ HOME: home, COLONY_MEMORY_HOME: home, ...env });
  }

  start(args = []) {
    return spawn(process.execPath, [EXECUTABLE, ...args], { env: this.env, cwd: this.home });
  }

  /** Runs the command line. */
  command(args, input = "") {
    const child = this.start(args);
    const result = finished(child);
    child.stdin.end(input);
    return result;
  }

  /** Sends a request, or raw input, and checks the envelope. */
  async ask(request) {
    const raw = typeof request === "string" || Buffer.isBuffer(request);
    const { code, stdout, stderr } = await this.command([], raw ? request : JSON.stringify(request));
    assert.equal(stderr, "");
    assert.match(stdout.slice(-2), /}\n/);
    assert.equal(stdout.indexOf("\n"), stdout.length - 1);
    const answer = JSON.parse(stdout);
    assert.equal(code, answer.status === "ok" ? 0 : 1);
    return answer;
  }

  async ok(request) {
    const answer = await this.ask(request);
    assert.equal(answer.status, "ok", JSON.stringify(answer.error));
    return answer.result;
  }

  async fails(request, code, message = /./) {
    const { error } = await this.ask(request);
    assert.equal(error?.code, code, error?.message);
    assert.match(error.message, message);
    return error;
  }

  backup(documents, more) {
    return this.ok({ action: "backup", documents, ...more });
  }

  restore(more) {
    return this.ok({ action: "restore", ...more });
  }

  async ids(more) {
    return (await this.ok({ action: "list_snapshots", ...more })).map((info) => info.snapshot_id);
  }
}

export const warningCodes = (answer) => (answer.warnings ?? []).map((warning) => warning.code);

export function localAgent(env = {}) {
  return new Agent({ COLONY_MEMORY_VAULT: join(temporaryFolder(), "vault"), ...env });
}

/** A loopback Colony that stops with the test, and an agent that uses it. */
export async function colonyAgent(t, env = {}, serverSettings = {}) {
  const colony = await ColonyServer.start(serverSettings);
  t.after(() => colony.stop());
  return { colony, agent: new Agent({ COLONY_MEMORY_API_KEY: API_KEY, COLONY_MEMORY_API_BASE: colony.base, ...env }) };
}

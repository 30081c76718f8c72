import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { chmodSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Agent, finished, temporaryFolder } from "./agent.js";
import { API_KEY, ColonyServer } from "./colony-server.js";
import { folderOf } from "./folders.js";

/** Polls until `look` gives something. */
export async function eventually(look, what, seconds = 60) {
  for (const end = Date.now() + seconds * 1000; Date.now() < end; await sleep(100)) {
    const found = await look();
    if (found) return found;
  }
  assert.fail(`Waited in vain for ${what}.`);
}

/** A person's home, with the platform's usual folders, and a PATH that leads to no runtime and no scheduler. */
export class Home extends Agent {
  constructor(files = {}, env = {}, name = "ann") {
    const [home, bin] = [join(temporaryFolder(), name), temporaryFolder()];
    mkdirSync(home);
    super({ COLONY_MEMORY_HOME: folderOf(files, home) });
    this.bin = bin;
    this.env = { HOME: home, USER: name, LOGNAME: name, PATH: bin, ...env };
  }

  path = (name) => join(this.home, name);
  read = (name) => readFileSync(this.path(name), "utf8");
  write = (files) => folderOf(files, this.home);
  has = (name) => existsSync(this.path(name));

  /** Puts a shell script on PATH. */
  standIn(name, script) {
    chmodSync(join(folderOf({ [name]: `#!/bin/sh\nPATH=/usr/bin:/bin\n${script}\n` }, this.bin), name), 0o755);
  }

  /** The result of a command that must succeed. */
  async run(...words) {
    const { code, stdout, stderr } = await this.command(words);
    assert.equal(code, 0, stderr + stdout);
    return JSON.parse(stdout);
  }

  init(...words) {
    return this.run("init", "--yes", ...words);
  }

  /** What needs attention, as one text. */
  async findings() {
    const { code, stdout } = await this.command(["doctor"]);
    const failed = JSON.parse(stdout).checks.filter(({ ok }) => !ok);
    assert.equal(code, Number(failed.length > 0));
    return failed.map(({ check, message }) => `${check}: ${message}`).join("\n");
  }

  /** Runs a line as a host or cron does, but with no variable at all. */
  shell(line, input = "") {
    const child = spawn("/bin/sh", ["-c", line], { env: {}, cwd: "/" });
    const result = finished(child);
    child.stdin.end(input);
    return result;
  }

  hookLine(event, file = ".claude/settings.json") {
    return JSON.parse(this.read(file)).hooks[event].at(-1).hooks[0].command;
  }

  /** Calls Claude Code's hook, and returns what it printed. */
  async hook(event, input = {}) {
    const { code, stdout, stderr } = await this.shell(this.hookLine(event), JSON.stringify(input));
    assert.deepEqual([code, stderr], [0, ""]);
    return stdout ? JSON.parse(stdout) : undefined;
  }

  /** Waits for the process that a hook left behind. */
  settled() {
    const isBusy = () => ["turns", "saver"].some((name) => this.has(`.local/share/colony-memory/hooks/${name}`));
    return eventually(() => !isBusy(), "the background save");
  }

  /** Where Claude Code keeps the memory of a project in this home. */
  projectMemory(project) {
    return `.claude/projects/${join(this.home, project).replace(/[^a-zA-Z0-9]/g, "-")}/memory`;
  }
}

/** A home in which `init` has run against a loopback Colony. Only `init` is given the key. `other` makes a second. */
export async function protectedOnColony(t, files, ...words) {
  const colony = await ColonyServer.start();
  t.after(() => colony.stop());
  const protect = async (home, ...more) => {
    const usual = home.env;
    home.env = { ...usual, COLONY_MEMORY_API_KEY: API_KEY, COLONY_MEMORY_API_BASE: colony.base };
    await home.init(...more);
    home.env = usual;
    return home;
  };
  const user = await protect(new Home(files), ...words);
  const other = () => protect(new Home({}, {}, "bob"), "--secret-file", user.path(".config/colony-memory/secret.key"));
  return { user, colony, other };
}

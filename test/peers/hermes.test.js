import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { rmSync } from "node:fs";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { Agent, colonyAgent, noise, ROOT, temporaryFolder } from "../support/agent.js";
import { refusal } from "../support/colony-server.js";
import { contentOf, folderOf } from "../support/folders.js";
import { eventually } from "../support/home.js";
import { hostFolders } from "./support/hosts.js";
import { pathWithPackage, pythonWith, run } from "./support/tools.js";

const [[bin], PATH] = await Promise.all([hostFolders("hermes"), pathWithPackage()]);
const AUTOMATIC = { COLONY_MEMORY_AUTO_BACKUP: "1", COLONY_MEMORY_AUTO_RESTORE: "yes" };

/** A home in which the packed package has installed its plugin, and a way to start Hermes's loader there. */
async function installed(t) {
  const { agent, colony } = await colonyAgent(t, { PATH });
  await run("colony-memory", ["install", "hermes"], { env: agent.env });
  const folder = join(
    folderOf({ "config.yaml": "plugins:\n  enabled: [colony_memory]\n" }, join(agent.home, ".hermes")),
    "memories",
  );
  const start = (settings) => {
    const env = { ...agent.env, COLONY_MEMORY_DIR: folder, ...settings };
    const host = spawn(join(bin, "python"), [join(ROOT, "test/peers/support/hermes_host.py")], {
      env,
      stdio: ["pipe", "pipe", "inherit"],
    });
    t.after(() => host.kill());
    const lines = createInterface(host.stdout)[Symbol.asyncIterator]();
    const step = async (request) => {
      host.stdin.write(`${JSON.stringify(request)}\n`);
      return JSON.parse((await lines.next()).value);
    };
    const tool = async (name, args = {}) => (await step({ tool: `colony_memory_${name}`, args })).result;
    return { step, tool, hook: async (hook) => (await step({ hook })).log };
  };
  return { agent, colony, folder, start };
}

test("the tools have the old plugin's names and result shapes", async (t) => {
  const { start, folder } = await installed(t);
  const { step, tool } = start({ COLONY_MEMORY_DIR: "", LC_ALL: "C" });
  const { result: definitions, log } = await step({});
  assert.equal(log, "");
  const schemas = Object.fromEntries(definitions.map(({ function: { name, parameters } }) => [name, parameters]));
  const names = [
    "backup",
    "blame",
    "latest",
    "list_snapshots",
    "lost",
    "prune",
    "recall",
    "restore",
    "revert",
    "search",
    "status",
    "sync",
    "write",
  ];
  assert.deepEqual(
    Object.keys(schemas).sort(),
    names.map((name) => `colony_memory_${name}`),
  );
  assert.equal(schemas.colony_memory_backup.properties.documents.type, "object");

  assert.deepEqual(await tool("latest"), { latest: null });
  assert.equal((await tool("restore")).code, "SnapshotNotFound");
  await tool("backup", { documents: { "MEMORY.md": `the staging password hint\n${noise(5000)}` } });
  const documents = { "记忆.md": "🧠\r\n", error: "a document's name" };
  const { snapshot_id, warnings } = await tool("backup", { documents });
  assert.equal(warnings[0].code, "SHRINK");
  assert.deepEqual(await tool("restore"), { documents });
  assert.equal((await tool("latest")).latest.snapshot_id, snapshot_id);
  assert.equal((await tool("list_snapshots")).snapshots.length, 2);
  assert.equal((await tool("search", { query: "staging", history: true })).results[0].removed, true);
  assert.equal((await tool("status")).quota_bytes, 10 * 1024 * 1024);
  assert.deepEqual(await tool("prune", { keep: 1 }), { deleted: 1, kept: 1, label: "default" });
  assert.equal((await tool("write", { key: "units", value: "Prefers metric units." })).outcome, "created");
  assert.equal((await tool("recall", { query: "metric" })).memories[0].key, "units");
  assert.match((await tool("restore", { to: folder })).error, /needs COLONY_MEMORY_DIR/);
  const anchored = { value: "It is there.", anchor: { path: folder, text: "x" } };
  for (const args of [anchored, { items: [anchored] }]) {
    assert.match((await tool("write", args)).error, /anchor needs COLONY_MEMORY_DIR/);
  }
  assert.deepEqual((await start().tool("restore", { to: folder })).written.sort(), Object.keys(documents).sort());
});

test("with facts off, there are no tools for them", async (t) => {
  const { start } = await installed(t);
  const saved = join(folderOf({ "config.json": '{"mode":"off"}' }), "config.json");
  for (const settings of [{ COLONY_MEMORY_MODE: "off" }, { COLONY_MEMORY_CONFIG: saved }]) {
    const { result } = await start(settings).step({});
    const names = result.map(({ function: { name } }) => name.replace("colony_memory_", ""));
    assert.deepEqual(
      ["backup", "write", "recall"].filter((name) => names.includes(name)),
      ["backup"],
    );
  }
});

test("the hooks restore a blank folder, back up after each turn, and log a wipe", async (t) => {
  const { agent, colony, folder, start } = await installed(t);
  await agent.backup({ "MEMORY.md": noise(5000) });
  const off = start({ COLONY_MEMORY_AUTO_BACKUP: "Off", COLONY_MEMORY_AUTO_RESTORE: "0" });
  const requests = colony.log.length;
  assert.equal((await off.hook("on_session_start")) + (await off.hook("on_session_end")), "");
  assert.equal(colony.log.length, requests);

  const { hook, step } = start(AUTOMATIC);
  await step({});
  assert.deepEqual(contentOf(folder), { "MEMORY.md": noise(5000) });
  folderOf({ "USER.md": "new", "USER.md.lock": "" }, folder);
  for (const name of ["on_session_start", "on_session_end", "on_session_finalize"]) assert.equal(await hook(name), "");
  assert.equal((await agent.ids()).length, 2);
  folderOf({ "MEMORY.md": "" }, folder);
  assert.match(await hook("on_session_end"), /SHRINK/);
  colony.intercept = () => refusal(403, "KARMA_TOO_LOW");
  assert.match(await hook("on_session_end"), /backup failed: KARMA_TOO_LOW/);
});

for (const [cause, settings] of Object.entries({
  "the vault refuses": { COLONY_MEMORY_API_KEY: "col_wrong" },
  "the executable is missing": { COLONY_MEMORY_BIN: "/absent/colony-memory" },
  "the executable gives no answer": { COLONY_MEMORY_BIN: "true" },
})) {
  test(`if ${cause} at the start, a blank memory never becomes the newest, even after a restart`, async (t) => {
    const { agent, folder, start } = await installed(t);
    await agent.backup({ "MEMORY.md": "years of memory" });
    const broken = start({ ...AUTOMATIC, ...settings });
    assert.match(await broken.hook("on_session_start"), /restore failed/);
    assert.equal(typeof (await broken.tool("status")).error, "string");
    folderOf({ "MEMORY.md": "blank" }, folder);
    assert.match(await broken.hook("on_session_end"), /backup is skipped/);

    const onlyBySetting = {
      PATH: process.env.PATH,
      COLONY_MEMORY_BIN: join(PATH.split(delimiter)[0], "colony-memory"),
    };
    const mended = start({ ...AUTOMATIC, ...onlyBySetting });
    assert.match(await mended.hook("on_session_end"), /CONFLICT.*backup is skipped/s);
    assert.deepEqual(await agent.restore(), { "MEMORY.md": "years of memory" });
    rmSync(join(folder, "MEMORY.md"));
    folderOf({ "USER.md": "new" }, folder);
    assert.equal(await mended.hook("on_session_end"), "");
    assert.deepEqual(await agent.restore(), { "MEMORY.md": "years of memory", "USER.md": "new" });
  });
}

test("a gateway of several profiles gives each its own settings, and none the process's", async (t) => {
  const { colony, start } = await installed(t);
  const { step } = start();
  const vault = temporaryFolder();
  const [work, unset] = [folderOf({ ".env": `COLONY_MEMORY_VAULT=${vault}\n` }), temporaryFolder()];
  const backup = { tool: "colony_memory_backup", args: { documents: { "MEMORY.md": "work" } } };
  await step({ profile: work, ...backup });
  assert.deepEqual(await new Agent({ COLONY_MEMORY_VAULT: vault }).restore(), { "MEMORY.md": "work" });
  assert.equal((await step({ profile: unset, ...backup })).result.code, "MISSING_API_KEY");
  assert.equal(colony.log.length, 0);
});

test("the end of a session does not hold up the gateway's event loop", async (t) => {
  const { agent, colony, folder, start } = await installed(t);
  const { step } = start({ COLONY_MEMORY_AUTO_BACKUP: "1" });
  folderOf({ "MEMORY.md": "last words" }, folder);
  const blocked = new Promise((entered) => {
    colony.intercept = () => new Promise(entered);
  });
  // The vault answers only after the hook has returned.
  assert.equal((await step({ on_loop: "on_session_finalize" })).log, "");
  const release = await blocked;
  colony.intercept = undefined;
  release();
  await eventually(async () => (await agent.ids()).length > 0, "the backup");
});

test("the plugin starts the executable where PATH has neither it nor Node", async (t) => {
  const { start } = await installed(t);
  for (const path of [temporaryFolder(), PATH.split(delimiter)[0]]) {
    assert.deepEqual(await start({ PATH: path }).tool("latest"), { latest: null });
  }
});

test("install finds the old plugin that pip installed", async (t) => {
  const { agent } = await installed(t);
  const environment = await pythonWith("--no-deps", "colony-memory-hermes");
  const { stdout } = await run("colony-memory", ["install", "hermes"], {
    env: { ...agent.env, PATH: PATH + delimiter + environment },
  });
  assert.match(JSON.parse(stdout).next[0], /pip uninstall colony-memory-hermes/);
});

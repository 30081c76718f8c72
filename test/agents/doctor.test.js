import assert from "node:assert/strict";
import { chmodSync, rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { generateSecret } from "../../src/crypto/age.ts";
import { colonyAgent, noise, temporaryFolder } from "../support/agent.js";
import { refusal } from "../support/colony-server.js";
import { contentOf, folderOf } from "../support/folders.js";
import { Home, protectedOnColony } from "../support/home.js";
import { MemoryVault, machine, run } from "../support/memory-vault.js";

async function findings(vault, options, args = {}) {
  const { result } = await run("doctor", args, { vault: "local", home: temporaryFolder(), ...options }, { vault });
  return result.checks.flatMap(({ ok, check, message }) => (ok ? [] : `${check}: ${message}`)).join("\n");
}

test("doctor exits 0 only when all is well, and writes nothing to the vault", async (t) => {
  const { agent, colony } = await colonyAgent(t);
  const failing = async (user) => {
    const { code, stdout } = await user.command(["doctor"]);
    const { ok, checks } = JSON.parse(stdout);
    assert.equal(code, ok ? 0 : 1);
    return checks.filter((check) => !check.ok).map(({ check }) => check);
  };
  assert.deepEqual(await failing(agent), ["last backup"]);
  assert.equal(colony.writes.length, 0);
  await agent.backup({ a: "text" });
  assert.deepEqual(await failing(agent), []);
  assert.deepEqual(await failing(agent.with({ COLONY_MEMORY_API_KEY: "col_wrong" })), ["sign-in"]);
  assert.deepEqual(await failing(agent.with({ COLONY_MEMORY_TIMEOUT: "soon" })), ["settings"]);
});

test("doctor finds each thing that needs attention", async () => {
  const holding = async (options, documents = { a: "text" }, quota = undefined) => {
    const vault = new MemoryVault(quota);
    await machine(options).backup(vault, documents);
    return vault;
  };
  const secret = await generateSecret();
  const [plain, old, encrypted] = [await holding(), await holding({ format: 1 }), await holding({ secret })];
  assert.match(await findings(old), /^label default: .*format 1.*migrate/);
  assert.equal(await findings(old, { format: 1 }), "");
  assert.equal(await findings(encrypted, { secret }), "");
  assert.match(await findings(encrypted), /^label default: .*no secret is set/);
  assert.match(await findings(encrypted, { secret: await generateSecret() }), /another secret/);
  assert.match(await findings(plain, { secret }), /^label default: .*migrate/);
  assert.match(await findings(plain, { label: "other" }), /^last backup: .*"other"/);
  assert.match(await findings(plain, { memoryDir: join(temporaryFolder(), "absent") }), /^settings: COLONY_MEMORY_DIR/);
  const secretFile = join(folderOf({ key: secret }), "key");
  chmodSync(secretFile, 0o644);
  assert.match(await findings(encrypted, { secretFile }), /^secret: .*chmod 600/);
  const full = await holding({}, { a: noise(190_000) }, 205_000);
  assert.match(await findings(full), /^quota: .*9\d%/);
  await full.remove([...full.files.keys()].find((name) => !name.includes("root")));
  assert.match(await findings(full), /^label default: .*missing/);
  const [user, cachedVault] = [machine(), new MemoryVault()];
  await user.backup(cachedVault, { a: noise(190_000) });
  await user.ok(cachedVault, { action: "memory_write", value: "a fact" });
  await cachedVault.remove([...cachedVault.files.keys()].find((name) => !name.includes("root")));
  folderOf({ "facts/default/data.key": "junk" }, user.home);
  assert.match(await findings(cachedVault, { home: user.home }), /^facts: .*\nlabel default: .*missing/);
});

test("a memory that has merely not changed is healthy, and one that has is not", async (t) => {
  const [vault, memoryDir] = [new MemoryVault(), folderOf({ "MEMORY.md": "text" })];
  await machine().backup(vault, { "MEMORY.md": "text" });
  t.mock.timers.enable({ apis: ["Date"], now: Date.now() + 8.5 * 24 * 3600 * 1000 });
  assert.equal((await findings(vault)) + (await findings(vault, { memoryDir }, { max_age: 1 })), "");
  assert.match(await findings(vault, {}, { max_age: 7 }), /^last backup: .*8 days ago/);
  folderOf({ "USER.md": "new" }, memoryDir);
  assert.match(await findings(vault, { memoryDir }), /^last backup: .*Unsaved: "USER.md"/);
  assert.equal(await findings(vault, { memoryDir }, { max_age: 30 }), "");
});

test("a shrink and a refused backup need attention until the command that is named mends them", async (t) => {
  const memory = folderOf({ "MEMORY.md": noise(5000) });
  const { agent, colony } = await colonyAgent(t, { COLONY_MEMORY_DIR: memory });
  const user = new Home({}, agent.env);
  await user.run("auto-backup");
  folderOf({ "MEMORY.md": "oops" }, memory);
  await user.run("auto-backup");
  const [, accept] = /^label default: .*shrank.*run `colony-memory (pin .*)`/.exec(await user.findings());
  await user.run(...accept.split(" "));
  assert.equal(await user.findings(), "");

  folderOf({ "USER.md": "new" }, memory);
  colony.intercept = ({ method }) => (method === "PUT" ? refusal(403, "KARMA_TOO_LOW") : undefined);
  await user.command(["auto-backup"]);
  assert.match(await user.findings(), /^last backup: .*failed/);
  colony.intercept = undefined;
  await user.run("auto-backup");
  assert.equal(await user.findings(), "");
});

test("after init, doctor tells what is unsaved or held, and what has stopped", async () => {
  const notes = Object.fromEntries(["a", "b", "c", "d"].map((name) => [`.claude/rules/${name}.md`, name]));
  const [user, vault] = [new Home({ ...notes, ".claude/rules/id_rsa": "key" }), join(temporaryFolder(), "vault")];
  await user.init("--vault", vault);
  const earlier = contentOf(vault);
  user.write({ ".claude/CLAUDE.md": "new", ".codex/AGENTS.md": "new" });
  await user.run("memory-write", "--key", "k", "--value", "v", "--tier", "durable");
  const told = (await user.run("doctor")).checks.map(({ check, message }) => `${check}: ${message}`).join("\n");
  assert.match(told, /source claude-code: It last equalled .*Unsaved: "CLAUDE.md".*Left out: "rules.id_rsa"/);
  assert.match(told, /restore drill: .*matched.*\nnot protected: codex/);
  assert.match(told, /facts: .*only this machine has: 1\. `colony-memory memory-sync`/);

  await user.run("sync");
  assert.doesNotMatch(JSON.stringify(await user.run("doctor")), /only this machine/);
  const elsewhere = await user.command(["doctor", "--vault", "local"]);
  assert.equal(elsewhere.code, 1);
  assert.match(elsewhere.stdout, /last synced with another vault/);
  const later = contentOf(vault);
  folderOf(earlier, vault);
  assert.match(await user.findings(), /^label claude-code: .*--accept-rollback/);
  folderOf(later, vault);

  for (const name of Object.keys(notes)) rmSync(user.path(name));
  await user.run("sync");
  const [, mend] = /^source claude-code: .*are held. `colony-memory (.*?)`/.exec(await user.findings());
  await user.run(...mend.split(" "));
  await user.run("sync");
  assert.equal(user.read(".claude/rules/a.md"), "a");

  const settings = JSON.parse(user.read(".claude/settings.json"));
  user.write({ ".claude/settings.json": JSON.stringify({ ...settings, disableAllHooks: true }) });
  assert.match(await user.findings(), /^hooks claude-code: .*disableAllHooks[^\n]*$/);
  user.write({ ".claude/settings.json": JSON.stringify(settings) });
  rmSync(user.path(".local/share/colony-memory/bin"), { recursive: true });
  assert.match(await user.findings(), /^hooks claude-code: .*does not start.*\ntimer: .*does not start/);
  await user.init();
  assert.equal(await user.findings(), "");
});

test("a backup that fails before it reaches the vault needs attention too", async () => {
  const memory = folderOf({ "MEMORY.md": "kept" });
  const user = new Home({}, { COLONY_MEMORY_DIR: memory, COLONY_MEMORY_VAULT: temporaryFolder() });
  for (const [words, cause] of [
    [["backup", `${memory}/unmounted`], /failed\. Cannot read .*unmounted/],
    [["auto-backup", "--format", "1"], /failed\. format 1 was asked for/],
  ]) {
    await user.run("auto-backup");
    assert.equal(await user.findings(), "");
    assert.equal((await user.command(words)).code, 1);
    assert.match(await user.findings(), cause);
  }
});

test("a backup that succeeds ends the finding, however its label is spelt", async () => {
  const memory = folderOf({ "MEMORY.md": "kept" });
  const user = new Home({}, { COLONY_MEMORY_VAULT: temporaryFolder() });
  await user.command(["backup", `${memory}/unmounted`, "--label", "My Notes"]);
  assert.match(await user.findings(), /failed\. Cannot read/);
  await user.run("backup", memory, "--label", "my-notes");
  assert.equal(await user.findings(), "");
});

test("a runtime's setting that makes no sense is one finding, and the other checks stand", async () => {
  const user = new Home({}, { COLONY_MEMORY_VAULT: temporaryFolder(), CODEX_HOME: "$UNSET/codex" });
  assert.match(await user.findings(), /^last backup: .*\nnot protected: .*UNSET/);
});

test("an init that saves nothing does not pass for a restore that matched", async (t) => {
  const { user, colony } = await protectedOnColony(t, { ".claude/CLAUDE.md": "kept" });
  const failed = { at: "2020-01-01T00:00:00Z", error: { code: "CORRUPT_SNAPSHOT", message: "It differs." } };
  user.write({ ".local/share/colony-memory/notes/drill.json": JSON.stringify(failed), ".claude/CLAUDE.md": "new" });
  colony.intercept = ({ method }) => (method === "PUT" ? refusal(403, "KARMA_TOO_LOW") : undefined);
  assert.equal((await user.command(["init", "--yes"])).code, 1);
  assert.match(await user.findings(), /restore drill: It failed at 2020/);
});

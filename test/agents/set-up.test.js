import assert from "node:assert/strict";
import { chmodSync, existsSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { placeFiles } from "../../src/agents/place-files.ts";
import { generateSecret } from "../../src/crypto/age.ts";
import { Agent, colonyAgent, noise, ROOT, temporaryFolder } from "../support/agent.js";
import { contentOf, folderOf } from "../support/folders.js";
import { MemoryVault, machine, run } from "../support/memory-vault.js";

test("install puts each runtime's files where it looks, and prints no secret", async () => {
  const agent = new Agent({ COLONY_MEMORY_API_KEY: "col_secret" });
  for (const [runtime, path, source] of [
    ["hermes", ".hermes/plugins/colony_memory/plugin.yaml", "hermes/plugin.yaml"],
    ["openclaw", ".openclaw/skills/colony-memory/SKILL.md", "SKILL.md"],
    ["claude-code", ".claude/skills/colony-memory/SKILL.md", "SKILL.md"],
    ["codex", ".agents/skills/colony-memory/SKILL.md", "SKILL.md"],
  ]) {
    const { stdout } = await agent.command(["install", runtime]);
    assert.equal(readFileSync(join(agent.home, path), "utf8"), readFileSync(join(ROOT, source), "utf8"));
    assert.match(JSON.parse(stdout).next.join(), /COLONY_MEMORY_API_KEY/);
    assert.doesNotMatch(stdout, /col_secret/);
  }
  assert.match((await agent.command(["install", "claude"])).stderr, /INVALID_ARGS.*claude-code/);
});

test("install replaces only what it wrote", () => {
  const folder = temporaryFolder();
  const release = (version) =>
    new Map([
      ["a", `a${version}`],
      ["b", `b${version}`],
    ]);
  assert.deepEqual(placeFiles(folder, release(1)).written, ["a", "b"]);
  assert.deepEqual(placeFiles(folder, release(1)).written, []);
  assert.deepEqual(placeFiles(folder, release(2)).written, ["a", "b"]);
  writeFileSync(join(folder, "b"), "edited");
  const linked = temporaryFolder();
  symlinkSync(join(folder, "a"), join(linked, "b"));
  for (const place of [folder, folderOf({ b: "somebody's own" }), linked]) {
    const before = contentOf(place);
    assert.throws(() => placeFiles(place, release(3)), { code: "CONFLICT", message: /"b"/ });
    assert.deepEqual(contentOf(place), before);
  }
});

test("install says how to remove the old plugin", async () => {
  const old = "from colony_memory_hermes import register";
  const install = (files) => new Agent({ HERMES_HOME: folderOf(files) }).command(["install", "hermes"]);
  const inPlace = await install({ "plugins/colony_memory/__init__.py": old });
  assert.equal(inPlace.code, 1);
  assert.match(inPlace.stderr, /Nothing was written. Remove the old plugin/);
  const beside = await install({
    "plugins/colony-memory-hermes/colony_memory_hermes/__init__.py": old,
    "hermes-agent/venv/lib/python3.11/site-packages/colony_memory_hermes/__init__.py": old,
  });
  const { next, folder } = JSON.parse(beside.stdout);
  assert.match(next[0], /move .*colony-memory-hermes out of/);
  assert.match(next[1], /pip uninstall colony-memory-hermes.*venv/);
  assert.ok(existsSync(join(folder, "__init__.py")));
});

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

test("doctor finds each thing that needs attention", async (t) => {
  const findings = async (vault, options) => {
    const { result } = await run("doctor", {}, { vault: "local", home: temporaryFolder(), ...options }, { vault });
    return result.checks.flatMap(({ ok, check, message }) => (ok ? [] : `${check}: ${message}`)).join("\n");
  };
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
  t.mock.timers.enable({ apis: ["Date"], now: Date.now() + 8.5 * 24 * 3600 * 1000 });
  assert.match(await findings(plain), /^last backup: .*8 days ago/);
});

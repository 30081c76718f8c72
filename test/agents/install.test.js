import assert from "node:assert/strict";
import { existsSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { placeFiles } from "../../src/agents/placement.ts";
import { Agent, ROOT, temporaryFolder } from "../support/agent.js";
import { contentOf, folderOf } from "../support/folders.js";
import { Home } from "../support/home.js";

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
    assert.equal(/SOUL.md and skills.*not saved/.test(stdout), runtime === "hermes");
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

test("install follows the active profile and each runtime's variables, and names the folder that Codex uses", async () => {
  for (const [runtime, files, variables, folder, memory] of [
    [
      "hermes",
      { ".hermes/active_profile": "work\n" },
      {},
      ".hermes/profiles/work/plugins/colony_memory",
      ".hermes/profiles/work/memories",
    ],
    [
      "openclaw",
      {},
      { OPENCLAW_PROFILE: "dev", OPENCLAW_HOME: "~/o" },
      "o/.openclaw-dev/skills/colony-memory",
      "o/.openclaw-dev/workspace",
    ],
    ["codex", {}, { CODEX_HOME: "~/c" }, "c/skills/colony-memory", "c/memories_v2"],
    ["codex", { ".codex/memories/MEMORY.md": "" }, {}, ".agents/skills/colony-memory", ".codex/memories."],
  ]) {
    const user = new Home(files, variables);
    const result = await user.run("install", runtime);
    assert.equal(result.folder, user.path(folder));
    assert.ok(result.next.join().includes(user.path(memory)), result.next.join());
  }
});

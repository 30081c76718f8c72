import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { symlinkSync } from "node:fs";
import { join, relative } from "node:path";
import { test } from "node:test";
import { sourcesListed } from "../../src/agents/init/catalogue.ts";
import { findSources, laidOut as sourceFolder } from "../../src/agents/sources.ts";
import { isFirstRun, isTemplate } from "../../src/files/templates.ts";
import { temporaryFolder } from "../support/agent.js";
import { folderOf } from "../support/folders.js";

/** Makes this process a user with these files and variables, where `@` stands for the home. */
function become(files = {}, variables = {}) {
  const home = folderOf(files);
  const placed = Object.entries(variables).map(([name, value]) => [name, value.replace("@", home)]);
  for (const name of Object.keys(process.env)) delete process.env[name];
  Object.assign(process.env, { HOME: home }, Object.fromEntries(placed));
  return home;
}

function found(files, variables) {
  const home = become(files, variables);
  return Object.fromEntries(findSources().map(({ label, dir }) => [label, relative(home, dir)]));
}

const layoutOf = (runtime, dir = temporaryFolder()) => sourceFolder({ label: runtime, runtime, dir }).layout;

test("every profile and agent is found, and variables move them", () => {
  assert.deepEqual(found({}), {});
  const profiles = { "h/SOUL.md": "", "h/profiles/work/SOUL.md": "" };
  for (const HERMES_HOME of ["@/h", "@/h/profiles/work"]) {
    assert.deepEqual(found(profiles, { HERMES_HOME }), { hermes: "h", "hermes-work": "h/profiles/work" });
  }
  const config = "{agents: {entries: {main: {workspace: '~/clawd'}, /* new */ ops: {}}}}";
  assert.deepEqual(
    found({
      ".openclaw/openclaw.json": config,
      ".openclaw-dev/openclaw.json": "{}",
      ".openclaw/skills/a/SKILL.md": "",
    }),
    {
      openclaw: "clawd",
      "openclaw-ops": ".openclaw/workspace-ops",
      "openclaw-skills": ".openclaw/skills",
      "openclaw-dev": ".openclaw-dev/workspace",
    },
  );
  assert.deepEqual(found({ "o/.openclaw-x/workspace/a": "" }, { OPENCLAW_HOME: "@/o", OPENCLAW_PROFILE: "x" }), {
    "openclaw-x": "o/.openclaw-x/workspace",
  });
  assert.deepEqual(found({ "w/a": "" }, { OPENCLAW_WORKSPACE_DIR: "@/w" }), { openclaw: "w" });
  assert.deepEqual(found({ "c/a": "", ".agents/skills/colony-memory/SKILL.md": "" }, { CODEX_HOME: "@/c" }), {
    codex: "c",
  });
  assert.deepEqual(found({ "c/settings.json": '{"autoMemoryDirectory": "~/m"}' }, { CLAUDE_CONFIG_DIR: "@/c" }), {
    "claude-code": "c",
    "claude-code-memory": "m",
  });
});

test("a source takes memory, instructions and skills, and nothing else goes up or comes down", () => {
  become();
  for (const [runtime, taken, left] of [
    [
      "hermes",
      "memories/MEMORY.md SOUL.md skills/a/run.py",
      "config.yaml state.db sessions/a plugins/a/x.py memories/MEMORY.md.bak.17 memories/.mem_1.tmp skills/.hub/x",
    ],
    [
      "openclaw",
      "MEMORY.md memory/a/b.jsonl skills/a/b.sh",
      "project/README.md notes.txt skills/colony-memory/SKILL.md .git/config",
    ],
    [
      "claude-code",
      "CLAUDE.md projects/-srv-a/memory/b.png agent-memory/a/b.md rules/a.md",
      "settings.json history.jsonl projects/-srv-a/1.jsonl projects/-srv-a/1/memory/x projects plugins/a/skills/b",
    ],
    [
      "codex",
      "memories_v2/memory_summary.md memories_v2_1.sqlite memories/MEMORY.md AGENTS.md",
      "config.toml hooks.json state_5.sqlite memories_v2/.git/HEAD skills/.system/a/SKILL.md sessions/a.jsonl",
    ],
  ]) {
    const layout = layoutOf(runtime);
    for (const path of taken.split(" ")) assert.equal(layout.takes(path) && layout.pathOf(path), path);
    for (const path of left.split(" ")) assert.equal(layout.takes(path) || layout.pathOf(path), undefined, path);
  }
});

test("Claude Code's projects are named without the home, and no two names share a file", () => {
  const folderIn = (home) => `projects/${home.replace(/[^a-zA-Z0-9]/g, "-")}`;
  const first = folderIn(become());
  const names = [`${first}-app/memory/a.md`, `${first}/memory/a.md`, `${first}2/memory/a.md`];
  assert.deepEqual(names.map(layoutOf("claude-code").nameOf), [
    "projects/~-app/memory/a.md",
    "projects/~/memory/a.md",
    names[2],
  ]);
  const second = folderIn(become());
  assert.equal(layoutOf("claude-code").pathOf("projects/~-app/memory/a.md"), `${second}-app/memory/a.md`);
  assert.equal(layoutOf("claude-code").pathOf(`${second}-app/memory/a.md`), undefined);
});

test("another machine's memories/ does not turn Codex away from the memory that it has", () => {
  const layout = layoutOf("codex", folderOf({ "memories_v2/memory_summary.md": "mine" }));
  assert.equal(layout.pathOf("memories/MEMORY.md"), undefined);
});

test("the vault chooses no path outside a runtime's folder or the home", () => {
  const home = become();
  symlinkSync(temporaryFolder(), join(home, "link"));
  const hostile = [
    ...["../x", "/etc", "", ".", "a/../..", "link/x"].map((path) => ({ path })),
    { runtime: "hermes", profile: "../../.ssh" },
    { runtime: "openclaw", agent: "x/../../.." },
    { runtime: "codex", part: 7 },
    { runtime: "unknown" },
  ];
  const warnings = [];
  const placed = (entries) => sourcesListed(new Map(entries), (code) => warnings.push(code)).map(({ dir }) => dir);
  assert.deepEqual(placed([...hostile.map((entry, index) => [`s${index}`, entry]), ["../a", {}]]), []);
  assert.equal(warnings.length, hostile.length + 1);
  assert.deepEqual(
    placed(Object.entries({ a: { path: "x/y" }, b: {}, c: { runtime: "codex", dir: "/etc", home: "/etc" } })),
    ["x/y", "colony-memory/b", ".codex"].map((path) => join(home, path)),
  );
});

test("only an untouched template counts as no file", () => {
  assert.ok(isTemplate("memories/raw_memories.md", "# Raw Memories\r\n\r\nNo raw memories yet.\r\n"));
  assert.ok(!isTemplate("memories/raw_memories.md", "# Raw Memories\n\nNo raw memories yet.\nOne.\n"));
  assert.deepEqual([["BOOTSTRAP.md", "SOUL.md"], ["BOOTSTRAP.md", "MEMORY.md"], ["SOUL.md"]].map(isFirstRun), [
    true,
    false,
    false,
  ]);
  const hash = createHash("md5").update("SKILL.mdshipped").update("a/bcode").digest("hex");
  const home = folderOf({
    "skills/.bundled_manifest": `same:${hash}\nedited:${hash}\n`,
    ...{ "skills/x/same/SKILL.md": "shipped", "skills/x/same/a/b": "code" },
    ...{ "skills/x/edited/SKILL.md": "shipped", "skills/x/edited/a/b": "mine" },
  });
  const { isTemplate: isHermes } = layoutOf("hermes", home);
  assert.deepEqual([isHermes("skills/x/same/a/b", ""), isHermes("skills/x/edited/SKILL.md", "")], [true, false]);
});

test("Hermes's caps are its settings, and a write waits for its lock", async () => {
  const home = folderOf({ "config.yaml": "memory:\n  memory_char_limit: 5000\n", "memories/MEMORY.md.lock": "" });
  const { capOf, locked } = layoutOf("hermes", home);
  assert.deepEqual(["memories/MEMORY.md", "memories/USER.md", "SOUL.md"].map(capOf), [5000, 1375, undefined]);
  const lock = join(home, "memories/MEMORY.md.lock");
  const holder = spawn("/usr/bin/flock", [lock, "/bin/sh", "-c", "echo held; read line"]);
  await once(holder.stdout, "data");
  const order = [];
  const writing = locked("memories/MEMORY.md", async () => {
    order.push("written");
    return (await once(spawn("/usr/bin/flock", ["-n", lock, "/bin/true"]), "exit"))[0];
  });
  await new Promise(setImmediate);
  order.push("released");
  holder.stdin.end();
  assert.equal(await writing, 1);
  assert.deepEqual(order, ["released", "written"]);
});

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import {
  chmodSync,
  chownSync,
  cpSync,
  lstatSync,
  readdirSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
} from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { generateSecret } from "../../src/crypto/age.ts";
import { finished, fixture, ROOT, temporaryFolder } from "../support/agent.js";
import { API_KEY, ColonyServer, refusal } from "../support/colony-server.js";
import { contentOf, folderOf } from "../support/folders.js";
import { Home } from "../support/home.js";
import { onTerminal } from "../support/terminal.js";

const newVault = () => join(temporaryFolder(), "vault");
const SETTINGS = {
  ".claude/settings.json": '{\n  "env": { "TOKEN": "sk-private" }\n}\n',
  ".codex/config.toml": 'token = "sk-private"\n',
  ".hermes/config.yaml": "# mine\nkey: sk-private\n",
  ".openclaw/openclaw.json": "{\n  // mine\n  key: 'sk-private'\n}\n",
};
const MEMORY = {
  ".claude/CLAUDE.md": "Be brief.\n",
  ".codex/memories_v2/memory_summary.md": "Likes tea.\n",
  ".hermes/memories/MEMORY.md": "One\n§\nTwo",
  ".hermes/skills/tidy/tidy.py": "print(1)\n",
  ".hermes/profiles/work/SOUL.md": "Formal.\n",
  ".openclaw/workspace/memory/2026-01-01.md": "记忆\n",
  ".openclaw/workspace-ops/MEMORY.md": "On call.\n",
  "my notes/a.md": "A note.\n",
};
const runtimeFiles = (user) =>
  Object.entries(contentOf(user.home)).filter(([name]) => !/^\.(local|cache)\//.test(name));

test("one command protects every runtime, and brings all back for another user who has none installed", async () => {
  const vault = newVault();
  const ann = new Home({ ...SETTINGS, ...MEMORY, ".claude/history.jsonl": "sk-private" }, {}, `Ann's "$HOME" 100%`);
  ann.write({ [`${ann.projectMemory("code/app")}/MEMORY.md`]: "Uses pnpm.\n" });
  await ann.run("memory-write", "--key", "units", "--value", "Metric.", "--tier", "durable");
  const first = await ann.init("--vault", vault, "--add", ann.path("my notes"), "--label", "notes");
  const labels = ["claude-code", "codex", "hermes", "hermes-work", "notes", "openclaw", "openclaw-ops"];
  assert.deepEqual([first.protected, first.sources.map(({ label }) => label).sort()], [true, labels]);
  assert.ok(first.taken.find(({ label }) => label === "claude-code").left_out.includes("history.jsonl"));
  assert.match(first.next.join(), /same disk.*\/hooks/s);
  assert.ok(!ann.has(".codex/memories"));
  assert.equal(await ann.findings(), "");
  assert.equal(await ann.hook("Stop"), undefined);
  await ann.settled();

  const ours = contentOf(ann.path(".config/colony-memory"));
  const secret = ours["secret.key"].trim();
  const holders = Object.entries(contentOf(ann.home)).filter(([, text]) => text.includes(secret));
  assert.deepEqual(holders.map(([name]) => ann.path(name)).sort(), [first.recovery_sheet, first.secret_file]);
  for (const name of Object.keys(ours))
    assert.equal(statSync(ann.path(`.config/colony-memory/${name}`)).mode & 0o777, 0o600);

  const before = [runtimeFiles(ann), contentOf(vault)];
  assert.deepEqual((await ann.init()).sources, first.sources);
  assert.deepEqual([runtimeFiles(ann), contentOf(vault)], before);

  const stick = folderOf({ "recovery-sheet.txt": ours["recovery-sheet.txt"] });
  const bob = new Home({}, {}, "bob");
  const second = await bob.init("--vault", vault, "--secret-file", join(stick, "recovery-sheet.txt"));
  rmSync(stick, { recursive: true });
  assert.deepEqual(second.sources.map(({ label }) => label).sort(), labels);
  for (const [name, text] of Object.entries(MEMORY)) assert.equal(bob.read(name), text);
  assert.equal(bob.read(`${bob.projectMemory("code/app")}/MEMORY.md`), "Uses pnpm.\n");
  assert.doesNotMatch(JSON.stringify(contentOf(bob.home)), /sk-private/);
  assert.equal((await bob.run("memory-recall", "--key", "units")).value, "Metric.");
  assert.equal(await bob.findings(), "");

  await ann.run("init", "--undo");
  for (const [name, text] of Object.entries({ ...SETTINGS, ...MEMORY })) assert.equal(ann.read(name), text);
  assert.deepEqual(
    contentOf(ann.path(".config")),
    Object.fromEntries(Object.entries(ours).map(([name, text]) => [`colony-memory/${name}`, text])),
  );
  assert.match(await ann.findings(), /^hooks hermes: .*gone.*colony-memory init/);
});

test("what cannot go on changes nothing, and names the next step", async (t) => {
  const colony = await ColonyServer.start();
  t.after(() => colony.stop());
  const vault = newVault();
  await new Home(MEMORY).init("--vault", vault, "--no-timer", "--no-hooks");
  const stored = contentOf(vault);
  const wrong = join(folderOf({ key: await generateSecret() }), "key");
  const user = new Home(
    { ...SETTINGS, ...MEMORY },
    { COLONY_MEMORY_API_KEY: API_KEY, COLONY_MEMORY_API_BASE: colony.base },
  );
  colony.intercept = () => "drop";
  const cases = [
    [["--vault", vault], /INVALID_ARGS.*--yes/],
    [["--yes", "--vault", vault], /MISSING_SECRET.*--secret-file/],
    [["--yes", "--vault", vault, "--secret-file", wrong], /DECRYPTION_FAILED.*--secret-file/],
    [["--undo", "--no-timer"], /INVALID_ARGS.*--undo/],
    [["--yes", "--timeout", "1"], /VAULT_UNAVAILABLE.*Try again/],
    [["--yes", "--vault", "local", "--add", "absent"], /INVALID_ARGS.*absent/],
    [["--yes", "--vault", "local", "--add", user.home], /INVALID_ARGS.*own secret/],
    [["--yes", "--vault", "local", "--add", ".claude"], /INVALID_ARGS.*claude-code/],
    [["--yes", "--vault", "local", "--heartbeat", "ping/token"], /INVALID_CONFIG.*http/],
  ];
  for (const [words, problem] of cases) {
    const { code, stdout, stderr } = await user.command(["init", ...words]);
    assert.deepEqual([code, stdout], [1, ""]);
    assert.match(stderr, problem);
  }
  assert.equal((await user.run("init", "--dry-run", "--vault", newVault())).sources.length, 6);
  assert.deepEqual([contentOf(user.home), contentOf(vault)], [{ ...SETTINGS, ...MEMORY }, stored]);

  colony.intercept = ({ method }) => (method === "PUT" ? refusal(403, "KARMA_TOO_LOW") : undefined);
  assert.match((await user.command(["init", "--yes"])).stderr, /KARMA_TOO_LOW/);
  for (const [name, text] of Object.entries(SETTINGS)) assert.equal(user.read(name), text);
  assert.ok(!user.has(".config/colony-memory/config.json"));
});

test("a settings file that does not parse is left alone, and one behind a link stays behind it", async () => {
  const user = new Home({
    ".claude/settings.json": '{"key": "sk-private",',
    "dotfiles/hooks.json": "{}",
    ".codex/AGENTS.md": "Hi",
  });
  symlinkSync(user.path("dotfiles/hooks.json"), user.path(".codex/hooks.json"));
  chmodSync(user.path("dotfiles/hooks.json"), 0o640);
  const { code, stdout, stderr } = await user.command(["init", "--yes", "--vault", newVault()]);
  assert.equal(code, 1);
  assert.match(stderr, /Claude Code has no hooks.*settings\.json/);
  assert.doesNotMatch(stdout + stderr, /sk-private/);
  assert.match(JSON.parse(stdout).next.at(-1), /run `colony-memory init` again/);
  assert.equal(user.read(".claude/settings.json"), '{"key": "sk-private",');
  assert.ok(lstatSync(user.path(".codex/hooks.json")).isSymbolicLink());
  assert.equal(statSync(user.path(".codex/hooks.json")).mode & 0o777, 0o640);
  assert.match(user.hookLine("Stop", "dotfiles/hooks.json"), /hook turn-end codex$/);
});

test("a kill before any rename leaves each runtime's settings whole, and the next run finishes", async () => {
  const files = { ".claude/CLAUDE.md": "Be brief.\n", ".claude/settings.json": SETTINGS[".claude/settings.json"] };
  const killer = join(ROOT, "test/support/kill-at-rename.cjs");
  for (const target of ["secret.key", "recovery-sheet.txt", "config.json", "bin/colony-memory", "settings.json"]) {
    const [user, vault] = [new Home(files), newVault()];
    const usual = user.env;
    user.env = { ...usual, NODE_OPTIONS: `--require ${JSON.stringify(killer)}`, KILL_AT: target };
    assert.equal((await user.command(["init", "--yes", "--vault", vault])).code, null, target);
    assert.equal(user.read(".claude/settings.json"), files[".claude/settings.json"]);
    user.env = usual;
    assert.equal((await user.init("--vault", vault)).protected, true);
    assert.match(user.hookLine("Stop"), /turn-end/);
  }
});

test("run from npx's cache, it leaves hooks that outlive the cache", async () => {
  const user = new Home({ ".claude/CLAUDE.md": "Be brief.\n" }, { COLONY_MEMORY_MODE: "off" });
  const cached = user.path(".npm/_npx/0123/node_modules/colony-memory");
  for (const name of ["bin", "dist/bundle", "skill.json", "SKILL.md"])
    cpSync(join(ROOT, name), join(cached, name), { recursive: true });
  const words = [join(cached, "bin/colony-memory.js"), "init", "--yes", "--vault", newVault()];
  assert.equal((await finished(spawn(process.execPath, words, { env: user.env }))).code, 0);
  const line = user.hookLine("Stop");
  rmSync(user.path(".npm"), { recursive: true });
  user.write({ ".claude/CLAUDE.md": "Be very brief.\n" });
  await user.hook("Stop");
  await user.settled();
  assert.deepEqual(await user.restore(), { "CLAUDE.md": "Be very brief.\n" });
  renameSync(user.path(".local/share/colony-memory/program"), user.path("moved"));
  for (const event of ["Stop", "SessionStart"]) assert.match((await user.hook(event)).systemMessage, /program is gone/);
  assert.equal((await user.shell(line.replace("turn-end claude-code", "timer"))).code, 1);
  await user.init();
  assert.equal(user.hookLine("Stop"), line);
});

test("a vault whose sources an earlier release listed still brings them back", async () => {
  const { secret, files } = fixture("vault-with-sources.json");
  const user = new Home({}, { COLONY_MEMORY_SECRET: secret });
  await user.init("--vault", folderOf(files), "--no-hooks", "--no-timer");
  const expected = {
    ".hermes/profiles/work/memories/MEMORY.md": "Formal.",
    ".openclaw/workspace-ops/MEMORY.md": "On call.\n",
    ".agents/skills/tidy/SKILL.md": "Tidy.\n",
    [`${user.projectMemory("code/app")}/MEMORY.md`]: "Uses pnpm.\n",
    "my notes/a.md": "A note.\n",
  };
  for (const [name, text] of Object.entries(expected)) assert.equal(user.read(name), text);
});

test("a second folder of the same name does not take the first one's label", async () => {
  const user = new Home({ "a/notes/a.md": "a", "b/notes/b.md": "b" }, { COLONY_MEMORY_MODE: "off" });
  await user.init("--vault", "local", "--add", "a/notes");
  await user.init("--add", "a/notes");
  assert.match((await user.command(["init", "--yes", "--add", "b/notes"])).stderr, /INVALID_ARGS.*"notes"/);
  assert.deepEqual(await user.restore(), { "a.md": "a" });
});

test("what a link leads to is not called protected, until a source holds it", async () => {
  const files = { ".claude/CLAUDE.md": "Be brief.\n", ".claude/skills/.env": "", "code/tidy/SKILL.md": "Tidy.\n" };
  const user = new Home(files, { COLONY_MEMORY_MODE: "off" });
  symlinkSync(user.path("code/tidy"), user.path(".claude/skills/tidy"));
  const first = await user.init("--vault", newVault());
  assert.equal(first.protected, false);
  assert.deepEqual(first.taken[0].not_protected, [{ name: "skills/tidy", reason: "link out" }]);
  user.standIn("script", 'exec script "$@"');
  const shown = onTerminal(user, ["init", "--yes", "--no-timer"], { NO_COLOR: "1" });
  assert.match(shown, /NOT PROTECTED: skills\/tidy .*init --add FOLDER.*\nOnly partly protected/s);
  assert.equal((await user.init("--add", "code/tidy")).protected, true);
});

test("among several sources, a command without a label says that it looked at none of them", async () => {
  const user = new Home(
    { ".claude/CLAUDE.md": "leak\n", ".hermes/SOUL.md": "Formal.\n" },
    { COLONY_MEMORY_MODE: "off" },
  );
  await user.init("--vault", "local", "--no-hooks", "--no-timer");
  for (const words of [["log"], ["purge", "--text", "leak"], ["revert", "latest"]]) {
    assert.match((await user.command(words)).stderr, /NO_LABEL.*"hermes", "claude-code"/);
  }
  for (const words of [["log", "--label", "hermes"], ["list"], ["sync"]])
    assert.equal((await user.command(words)).stderr, "");
});

test("a boot line from before init does not put the memory within itself", async () => {
  const user = new Home({ ".hermes/memories/MEMORY.md": "One" }, { COLONY_MEMORY_MODE: "off" });
  await user.init("--vault", "local", "--no-hooks", "--no-timer");
  assert.match((await user.command(["restore", "--to", "~/.hermes/memories"])).stderr, /INVALID_ARGS.*whole folder/);
  symlinkSync(user.path(".hermes/memories"), user.path("linked"));
  assert.match((await user.command(["restore", "--to", "~/linked"])).stderr, /INVALID_ARGS.*whole folder/);
  assert.deepEqual(contentOf(user.path(".hermes/memories")), { "MEMORY.md": "One" });
  assert.deepEqual((await user.run("restore", "--to", "~/.hermes/then")).written, ["memories/MEMORY.md"]);
});

test("after a rekey, the init that it names loses no source's state, and renews the sheet", async () => {
  const secret = await generateSecret();
  const user = new Home({ ".claude/CLAUDE.md": "a\n", ".hermes/config.yaml": "", "new.key": secret });
  await user.init("--vault", "local", "--no-hooks", "--no-timer");
  assert.match((await user.command(["rekey", "--new-secret-file", "new.key"])).stderr, /init --secret-file/);
  const { code, stderr } = await user.command([
    "init",
    "--yes",
    "--no-hooks",
    "--no-timer",
    "--secret-file",
    "new.key",
  ]);
  assert.deepEqual([code, stderr], [0, ""]);
  assert.ok(user.read(".config/colony-memory/recovery-sheet.txt").includes(secret));
});

test("a folder that cannot be scanned is refused before anything is saved", async () => {
  const user = new Home({ "notes/.colony-memory-ignore/a": "" });
  assert.match((await user.command(["init", "--yes", "--vault", "local", "--add", "notes"])).stderr, /FILE_ERROR/);
  assert.ok(!user.has(".config/colony-memory"));
});

const asRoot = { skip: process.getuid?.() !== 0 && !process.env.CI && "only root can play sudo" };

test("under sudo, all that init and a hook make in a user's home is that user's", asRoot, async () => {
  const vault = newVault();
  const { secret_file } = await new Home(MEMORY).init("--vault", vault, "--no-hooks", "--no-timer");
  const user = new Home();
  chownSync(user.home, 4321, 8765);
  await user.init("--vault", vault, "--secret-file", secret_file);
  await user.hook("Stop");
  await user.settled();
  const names = readdirSync(user.home, { recursive: true });
  assert.ok(names.includes(".hermes/memories/MEMORY.md.lock"));
  assert.deepEqual(
    names.filter((name) => lstatSync(user.path(name)).uid !== 4321),
    [],
  );
});

// What `init` cannot put right by itself, it must say.
import assert from "node:assert/strict";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { temporaryFolder } from "../support/agent.js";
import { Home } from "../support/home.js";

const BARE = ["--no-hooks", "--no-timer"];

/** Protects `first`, brings its sources to `second`, and returns what that is told. */
async function toldOnRecovery(first, second) {
  const vault = ["--vault", join(temporaryFolder(), "vault")];
  const { secret_file } = await first.init(...vault, ...BARE);
  return (await second.init(...vault, "--secret-file", secret_file, ...BARE)).next.join("\n");
}

test("a label from before the secret is named, with a command that mends it", async () => {
  const variables = { COLONY_MEMORY_VAULT: "local", COLONY_MEMORY_DIR: "~/.hermes/memories" };
  const user = new Home({ ".hermes/memories/MEMORY.md": "One" }, { ...variables, COLONY_MEMORY_LABEL: "old" });
  await user.run("auto-backup");
  assert.match((await user.run("doctor")).checks.at(-1).message, /^hermes .*instructions and skills/);
  const [, mend] = /"old" is not encrypted.*`colony-memory (.*?)`/.exec((await user.init(...BARE)).next.join("\n"));
  await user.run(...mend.split(" "));
  assert.deepEqual(await user.restore(), { "MEMORY.md": "One" });
  assert.doesNotMatch((await user.init(...BARE)).next.join(), /not encrypted/);
});

test("a Claude Code project whose name is cut, or would be in the new home, comes back with a warning", async () => {
  const [ann, bob] = [new Home(), new Home({}, {}, "bartholomew")];
  const nameIn = (user, project) => user.projectMemory(project).split("/")[2];
  const cut = `${nameIn(ann, "a".repeat(200)).slice(0, 200)}-1x2y3z`;
  const nearlyCut = "b".repeat(199 - nameIn(ann, "").length);
  ann.write({
    [`.claude/projects/${cut}/memory/MEMORY.md`]: "cut",
    [`${ann.projectMemory(nearlyCut)}/MEMORY.md`]: "nearly",
    [`${ann.projectMemory("app")}/MEMORY.md`]: "short",
  });
  const told = await toldOnRecovery(ann, bob);
  const named = [...told.matchAll(/may not find (.*), as/g)].map(([, path]) => path.slice(bob.home.length + 1));
  assert.deepEqual(named.map((path) => bob.read(`${path}/memory/MEMORY.md`)).sort(), ["cut", "nearly"]);
});

test("Codex's memory that stays in the vault, or that Codex would not read, is named", async () => {
  const first = () => new Home({ ".codex/memories/memory_summary.md": "one" });
  const second = () => new Home({ ".codex/memories_v2/memory_summary.md": "two" });
  assert.match(await toldOnRecovery(first(), second()), /"memories.memory_summary.md" .* did not come back/);
  const flipped = new Home();
  mkdirSync(flipped.path(".codex/memories"), { recursive: true });
  assert.match(await toldOnRecovery(second(), flipped), /Codex reads memories\/, but/);
});

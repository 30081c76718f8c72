// Takes each of sync's guards out in turn, in a copy of the source, and checks that a test then fails.
// By hand: node test/sync/mutations.js [WORDS OF A TITLE]
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { cpSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT, temporaryFolder } from "../support/agent.js";

/** The file, the code that guards, what takes its place, and words from the title of the test that must fail. */
const GUARDS = [
  ["folder.ts", "hasPlace(name) && !hides(name)", "true", "is left out"],
  ["plan.ts", "known.filter((name) => !folder.handles(name))", "[]", "hostile"],
  ["holds.ts", "memory.documents.size === 0", "false", "new machine"],
  ["holds.ts", "const heldHere = acceptLoss", "const heldHere = true", "wipe here"],
  ["holds.ts", "wasHeld.has(name)", "false", "wipe here"],
  ["plan.ts", "acceptLoss || !vault.descends", "true", "wipe in the vault"],
  ["plan.ts", "vault.descends ? state.base : NO_FILES", "state.base", "put back"],
  ["plan.ts", "vault.hasBase ?", "true ?", "outlives a prune"],
  ["plan.ts", "overlaid(files, aside, given.base ?? NO_FILES)", "files", "was excluded"],
  ["plan.ts", 'lost === "ours"', "false", "first sync"],
  ["commit.ts", "pinNewest: overrules", "pinNewest: false", "loses a conflict"],
  ["commit.ts", "expectAt: commit.head.position,", "", "gets in first"],
  ["commit.ts", "purgedCopies(seenPurges,", "purgedCopies([],", "purged document"],
  ["state.ts", "landed === -1", "true", "reply was lost"],
  ["state.ts", "overlaid(base, arrived, incoming)", "base", "among the writes"],
  ["purges.ts", "!met.includes(id)", "false", "purged text"],
  [
    "write-folder.ts",
    "planWrites(root, writes)",
    "planWrites(root, writes.map(({ was, ...write }) => write), { overwrite: true })",
    "writes meanwhile",
  ],
  ["write-folder.ts", "!postponed.has(name)", "true", "writes meanwhile"],
  ["run.ts", "await this.#keep(state)", "state", "from an outage"],
  ["report.ts", "if (received)", "if (false)", "file that shrinks"],
];

const copy = temporaryFolder();
for (const name of ["src", "test", "package.json"]) cpSync(join(ROOT, name), join(copy, name), { recursive: true });
symlinkSync(join(ROOT, "node_modules"), join(copy, "node_modules"));

const titlesIn = (file) => readFileSync(join(copy, "test/sync", file), "utf8").match(/^test\(.*/gm);
for (const [file, guard, instead, title] of GUARDS.filter((guard) => guard[3].includes(process.argv[2] ?? ""))) {
  const path = join(copy, "src/sync", file);
  const source = readFileSync(path, "utf8");
  assert.ok(source.includes(guard), `${file} no longer has ${guard}`);
  writeFileSync(path, source.replace(guard, instead));
  const tests = ["sync.test.js", "guards.test.js"].find((name) => titlesIn(name).some((line) => line.includes(title)));
  const flags = ["--import", "tsx", "--test-reporter=tap", `--test-name-pattern=${title}`, `test/sync/${tests}`];
  const { stdout } = spawnSync(process.execPath, flags, { cwd: copy, encoding: "utf8" });
  writeFileSync(path, source);
  // Only a failed assertion counts, not a mutant that does not load.
  const isCaught = stdout.includes("ERR_ASSERTION");
  console.log(`${isCaught ? "caught" : "SURVIVED"}  ${file}: ${guard.trim().split("\n")[0]}`);
  if (!isCaught) process.exitCode = 1;
}

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import fc from "fast-check";
import { ROOT } from "../../support/agent.js";
import { mergeFile } from "../../support/diff.js";

const REPEATED = ["", "", "---", "```", "- done", "|---|", "## Notes"];
const SEED = Number(process.env.SEED ?? 1);
const KINDS = ["a.md", "a.jsonl"];

/** A line of its own, or one of those that repeat in real notes. */
const line = fc.option(fc.constantFrom(...REPEATED), { freq: 2 });
const edit = fc.record({ at: fc.nat(40), remove: fc.nat(3), add: fc.array(line, { maxLength: 4 }) });
const edits = fc.array(edit, { minLength: 1, maxLength: 4 });

function versionsOf([start, shared, ourEdits, theirEdits], repeats = true) {
  let count = 0;
  const named = (lines, side) => lines.map((text) => (repeats ? text : null) ?? `${side} ${count++}`);
  const edited = (lines, list, side) =>
    list.reduce((all, { at, remove, add }) => all.toSpliced(at % (all.length + 1), remove, ...named(add, side)), lines);
  const base = named(start, "base");
  // Among repeated lines, no diff can tell whether two sides added a line in the same place.
  const both = repeats ? base : edited(base, shared, "both");
  return { base, ours: edited(both, ourEdits, "ours"), theirs: edited(both, theirEdits, "theirs") };
}

const cases = fc.tuple(fc.array(line, { maxLength: 25, size: "max" }), fc.array(edit, { maxLength: 1 }), edits, edits);
const textOf = (lines, ending = "\n") => lines.map((text) => text + ending).join("");
const textsOf = ({ base, ours, theirs }) => ({ base: textOf(base), ours: textOf(ours), theirs: textOf(theirs) });

test("every added line is there once, and no removed line returns", () => {
  const property = fc.property(
    cases,
    fc.constantFrom(...KINDS),
    fc.constantFrom("\n", "\r\n"),
    fc.boolean(),
    (given, name, end, repeats) => {
      const { base, ours, theirs } = versionsOf(given, repeats);
      const { document, lost } = mergeFile(name, { ...textsOf({ base, ours, theirs }), ours: textOf(ours, end) });
      const stays = (text) => !base.includes(text) || (ours.includes(text) && theirs.includes(text));
      const own = (lines) => lines.filter((text) => !REPEATED.includes(text)).sort();
      const result = document.split(/\r?\n/);
      assert.equal(lost, undefined);
      assert.deepEqual(own(result), own([...new Set([...ours, ...theirs])].filter(stays)));
      for (const text of REPEATED.filter(Boolean)) {
        const [inOurs, inTheirs] = [ours.includes(text), theirs.includes(text)];
        if (!inOurs && !inTheirs) assert.ok(!result.includes(text));
        else if (!base.includes(text)) assert.ok(result.includes(text));
      }
    },
  );
  fc.assert(property, { numRuns: 3000, seed: SEED });
});

test("merging our side in a second time changes nothing", () => {
  const property = fc.property(cases, fc.constantFrom(...KINDS), (given, name) => {
    const texts = textsOf(versionsOf(given, false));
    const { document } = mergeFile(name, texts);
    const again = mergeFile(name, { ...texts, theirs: document }).document;
    assert.deepEqual(again.split("\n").sort(), document.split("\n").sort());
  });
  fc.assert(property, { numRuns: 1000, seed: SEED });
});

test("where git merges cleanly, prose and code come out as git has them", (t) => {
  const folder = mkdtempSync(join(tmpdir(), "merge-"));
  t.after(() => rmSync(folder, { recursive: true }));
  let clean = 0;
  for (const given of fc.sample(cases, { numRuns: 200, seed: SEED })) {
    const texts = textsOf(versionsOf(given, false));
    for (const [side, text] of Object.entries(texts)) writeFileSync(join(folder, side), text);
    const git = spawnSync("git", ["merge-file", "-p", "ours", "base", "theirs"], { cwd: folder, encoding: "utf8" });
    assert.ifError(git.error);
    if (git.status !== 0) continue;
    clean++;
    for (const name of ["a.md", "a.py"]) assert.deepEqual(mergeFile(name, texts), { document: git.stdout });
  }
  assert.ok(clean > 20, `only ${clean} clean merges`);
});

test("JSON stays JSON, and keeps what only one side changed", () => {
  const key = fc.constantFrom("a", "b", "c", 'q"\n');
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof({ maxDepth: 3 }, fc.constantFrom(0, 1, "x, y", "\\", null), tie("list"), tie("object")),
    list: fc.array(tie("value"), { maxLength: 3 }),
    object: fc.dictionary(key, tie("value"), { noNullPrototype: true }),
  }));
  const version = fc.tuple(value, fc.constantFrom(0, 2, 4, "\t"));
  const property = fc.property(version, version, version, (...versions) => {
    const own = [
      { o: 0, t: 0, gone: 0 },
      { o: 1, t: 0, gone: 0 },
      { o: 0, t: 1 },
    ];
    const [base, ours, theirs] = versions.map(([any, gap], side) => JSON.stringify({ any, ...own[side] }, null, gap));
    const { any, ...rest } = JSON.parse(mergeFile("a.json", { base, ours, theirs }).document);
    assert.deepEqual(rest, { o: 1, t: 1 });
    assert.notEqual(any, undefined);
  });
  fc.assert(property, { numRuns: 1000, seed: SEED });
});

test("files of millions of lines or values merge, or conflict, within a heap of 400 MB", () => {
  const script = `
    import { mergeFile } from "./test/support/diff.js";
    const base = "a\\nb\\n".repeat(1_300_000);
    const list = JSON.stringify(Array(4_000_000).fill(1));
    const nested = (last) => "[" + ("[".repeat(90) + "]".repeat(90) + ",").repeat(45_000) + last + "]";
    const escapes = (gap) => JSON.stringify({ text: "\\n".repeat(4_000_000), gap }, null, gap);
    const deep = (last) => "[".repeat(90) + JSON.stringify("x".repeat(8_000_000)) + "," + last + "]".repeat(90);
    const outcomes = [
      mergeFile("a.md", { base, ours: base + "o\\n", theirs: "a\\r\\nb\\r\\n".repeat(1_300_000) + "t\\r\\n" }),
      mergeFile("a.md", { base, ours: "o\\n" + base, theirs: base + "t\\n" }),
      mergeFile("a.json", { base: "[]", ours: list, theirs: "[2]" }),
      mergeFile("a.json", { base: nested(0), ours: nested(1), theirs: nested(2) }),
      mergeFile("a.json", { base: escapes(2), ours: escapes(0), theirs: escapes(4) }),
      mergeFile("a.json", { base: deep(0), ours: deep(1), theirs: deep(2) }),
    ];
    console.log(JSON.stringify(outcomes.map(({ document, lost }) => lost ?? document.slice(-6))));`;
  const flags = ["--max-old-space-size=400", "--import", "tsx", "--input-type=module", "-e", script];
  assert.deepEqual(JSON.parse(execFileSync(process.execPath, flags, { cwd: ROOT })), [
    "t\r\no\r\n",
    "theirs",
    "theirs",
    "theirs",
    "theirs",
    "]]]]]]",
  ]);
});

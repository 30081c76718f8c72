// A file of more than 8 MB is merged a stretch at a time.
import assert from "node:assert/strict";
import { test } from "node:test";
import { mergeFile } from "../../support/diff.js";

const filler = (name) =>
  Array.from({ length: 70_000 }, (_, line) => `${name} — ${line} ${"of the filler ".repeat(4)}\n`).join("");
const [FIRST, SECOND] = [filler("first"), filler("second")];
/** Three places, far apart. */
const large = ([top, middle, end]) => top + FIRST + middle + SECOND + end;

function merged(name, base, ours, theirs) {
  const { document, lost } = mergeFile(name, { base: large(base), ours: large(ours), theirs: large(theirs) });
  return lost ?? document.replace(FIRST, "|").replace(SECOND, "|").slice(0, 200).split("|");
}

test("changes far apart are all kept, and those in one place are merged as in a small file", () => {
  const base = ["top\n", "one\ntwo\nthree\n", "end"];
  const ours = ["ours\ntop\n", "one\nthree\nour four\n", "end\nour last"];
  const theirs = ["", "1\ntwo\nthree\ntheir four\n", "end\ntheir last"];
  assert.deepEqual(merged("a.md", base, ours, theirs), [
    "ours\n",
    "1\nthree\ntheir four\nour four\n",
    "end\ntheir last\nour last",
  ]);
  assert.deepEqual(merged("a.py", base, base.with(0, "a\nb\n"), base.with(2, "other")), ["a\nb\n", base[1], "other"]);
});

test("a conflict in one stretch, JSON, binary data and a stretch that is too long are conflicts of the whole file", () => {
  const base = ["top\n", "middle\n", "end\n"];
  const [ours, theirs] = [base.with(0, "ours\n"), base.with(2, "theirs\n")];
  assert.equal(merged("a.py", base, ours.with(1, "a\n"), theirs.with(1, "b\n")), "theirs");
  assert.equal(merged("a.json", base, ours, theirs), "theirs");
  assert.equal(merged("a.md", ...[base, ours, theirs].map((parts) => parts.with(1, "\0\n"))), "theirs");
  const versions = { base: large(base), ours: large(ours), theirs: large(theirs).replaceAll("\n", "\r\n") };
  const { document, lost } = mergeFile("a.md", versions);
  assert.ok(lost === "theirs" && document === versions.ours);
});

import assert from "node:assert/strict";
import { test } from "node:test";
import { documentOf } from "../../../src/text/binary-form.ts";
import { mergeDocuments } from "../../../src/text/merge/documents.ts";
import { mergeFile } from "../../support/diff.js";

/** Lines are written with `/` between them. */
const lines = (text) => (text === "" ? "" : `${text.replaceAll("/", "\n")}\n`);
const latin1 = (text) => documentOf(Buffer.from(text, "latin1"));
const json = (value, indentation = 2) => `${JSON.stringify(value, null, indentation)}\n`;

// Base, ours, theirs, and the result.
const BY_LINE = {
  "a.md": {
    "appends stand in the vault's order, then ours": ["a", "a/o", "a/t", "a/t/o"],
    "what both added stands once": ["a", "a/o/s", "a/s/t", "a/o/s/t"],
    "the same lines in another order stand once": ["", "x/y/o", "y/x/t", "y/x/t/o"],
    "two edits of one line both stay": ["a/b/c", "a/o/c", "a/t/c", "a/t/o/c"],
    "a deleted line goes though its neighbours changed": ["a/b/c", "a/o1/b/o2/c", "a/c", "a/o1/o2/c"],
    "edited rows keep their order": ["|1|/|2|/|3|", "|1o|/|2|/|3o|", "|1|/|2t|/|3|", "|1o|/|2t|/|3o|"],
    "entries stay under their day": [
      "",
      "# Mon//- a/# Tue/- b",
      "# Mon//- c/# Tue/- d",
      "# Mon//- c/- a/# Tue/- d/- b",
    ],
    "sections keep their blank lines": ["a", "a//## O/o", "a//## T/t", "a//## T/t//## O/o"],
    "a table that both began has one head": ["", "|h|/|-|/|o|", "|h|/|-|/|t|", "|h|/|-|/|t|/|o|"],
    "two blocks of code keep their fences": ["a", "a/```/o/```", "a/```/t/```", "a/```/t/```/```/o/```"],
    "a shared block opens and closes once": ["a", "a/o/```/s/```/O", "a/t/```/s/```/T", "a/t/o/```/s/```/T/O"],
    "two blocks of code that share a line stay whole": [
      "a",
      "a/```/s/o/```",
      "a/```/s/t/```",
      "a/```/s/t/```/```/s/o/```",
    ],
    "two sections that share a line stay whole": ["a", "a/## O/s/o", "a/## T/s/t", "a/## T/s/t/## O/s/o"],
    "two sections that share a subheading stay whole": [
      "a",
      "a/## O/### S/s",
      "a/## T/### S/s",
      "a/## T/### S/s/## O/### S/s",
    ],
    "two sections on either side of a blank line stay whole": [
      "a//b",
      "a/## O/s//b",
      "a//## T/s/b",
      "a/## O/s//## T/s/b",
    ],
    "two items of a list that share a detail stay whole": ["a", "a/- O/  - s", "a/- T/  - s", "a/- T/  - s/- O/  - s"],
    "a line that the vault has under a further heading stands once": ["", "## S/o", "## S/## T/t/o", "## S/## T/t/o"],
    "a file under two titles stands once": ["", "# O/s", "# T/s", "# T/# O/s"],
    "one line under two headings stays twice": ["# A/# B", "# A/x/# B", "# A/# B/x", "# A/x/# B/x"],
    "one line in two blocks of code stays twice": ["a//```/b", "x//```/b", "a//```/x", "x//```/x"],
    "a new block is not cut where it resembles the old": [
      "a//```/b/```",
      "a//```/x/```",
      "T//```/x/```/t//```/b/```",
      "T//```/x/```/t//```/x/```",
    ],
    "a line that both moved stands once": ["m/a/b/c/d", "a/b/m/c/d", "a/b/c/d/m", "a/b/m/c/d"],
    "a moved line does not outlive its edit": ["m/a/b/c", "a/b/c/m", "t/a/b/c", "t/a/b/c"],
    "front matter merges by key": [
      "---/a: 1/b: 1/---/x",
      "---/a: 2/b: 1/---/x",
      "---/a: 1/b: 2/c: 3/---/x/t",
      "---/a: 2/b: 2/c: 3/---/x/t",
    ],
    "a list in front matter keeps both": [
      "---/l:/- a/---",
      "---/l:/- a/- o/---",
      "---/l:/- a/- t/---",
      "---/l:/- a/- t/- o/---",
    ],
    "front matter whose rules have trailing spaces is still one": [
      "---/a: 1/---/x",
      "--- /a: 2/--- /x",
      "---/a: 1/b: 1/---/x",
      "---/a: 2/b: 1/---/x",
    ],
    "front matter stays first": ["x", "---/a: 1/---/x", "t/x", "---/a: 1/---/t/x"],
    "text between rules is no front matter": ["---/x/---", "---/o/---", "---/t/---", "---/t/o/---"],
  },
  "a.jsonl": {
    "a line equal to an earlier one is a line": ["1", "1/1", "1/2", "1/2/1"],
    "a line that both added stands once, wherever": ["1/2/3", "9/1/2/3", "1/2/3/9/8", "9/1/2/3/8"],
  },
  "a.py": { "changes that are apart merge": ["a/b/c", "o/b/c", "a/b/t", "o/b/t"] },
};

const WHOLE = {
  "CRLF on one side": ["a.md", "a\nb\n", "a\r\nb\r\no\r\n", "t\na\nb\n", "t\r\na\r\nb\r\no\r\n"],
  "CRLF on one side of code": ["a.py", "a\nb\n", "a\r\nb\r\n", "a\nt\n", "a\r\nt\r\n"],
  "no last newline": ["a.md", "a", "a\no", "a\nt", "a\nt\no"],
  "a byte order mark": ["a.md", "a\n", "\ufeffa\no\n", "t\na\n", "\ufefft\na\no\n"],
  "a stray byte": ["a.md", "a\n", latin1("a\n\xe9\n"), "a\nt\n", latin1("a\nt\n\xe9\n")],
  "Hermes's entries": ["MEMORY.md", "a\nb", "a\nb\n§\no\nx", "a\nB\n§\nt\nx", "a\nB\n§\nt\nx\n§\no\nx"],
  "JSON by key": [
    "a.json",
    json({ a: { b: 1 }, z: 1 }),
    json({ a: { b: 1, o: 1 } }),
    json({ a: { b: 2 }, z: 1, t: [1] }),
    json({ a: { b: 2, o: 1 }, t: [1] }),
  ],
  "JSON that one side reformatted": [
    "a.json",
    json({ l: [1] }),
    json({ l: [1, 2] }),
    json({ l: [1, { t: 1 }] }, "\t"),
    json({ l: [1, { t: 1 }, 2] }, "\t"),
  ],
  "JSON's digits": [
    "a.json",
    '{"a": 1.50, "b": 0}',
    '{"a": 1.50, "b": 1e3}',
    '{"a": 1.50, "b": 0, "id": 12345678901234567891}',
    '{"a": 1.50, "b": 1e3, "id": 12345678901234567891}',
  ],
  "an element that both edited": [
    "a.json",
    json([{ id: 1, a: 0, b: 0 }]),
    json([{ id: 1, a: 1, b: 0 }]),
    json([{ id: 1, a: 0, b: 1 }]),
    json([{ id: 1, a: 1, b: 1 }]),
  ],
  "two new elements that resemble an old one": [
    "a.json",
    json([{ task: "a", done: false }]),
    json([{ task: "o", done: false }]),
    json([{ task: "t", done: false }]),
    json([
      { task: "t", done: false },
      { task: "o", done: false },
    ]),
  ],
  "edits to digits that a double does not hold": [
    "a.json",
    '{"a":0.1234567890123456789,"b":1e400,"c":0}',
    '{"a":0.1234567890123456788,"b":null,"c":0}',
    '{"a":0.1234567890123456789,"b":1e400,"c":1}',
    '{"a":0.1234567890123456788,"b":null,"c":1}',
  ],
  "an edited key against its removal": ["a.json", '{"a":1,"b":1}', '{"b":1}', '{"a":2,"b":1}', '{"b":1,"a":2}'],
  "JSON that both created": ["a.json", "", '{"o":1}', '{"t":1}', '{"t":1,"o":1}'],
};

const CONFLICTS = {
  "code whose changes touch": ["a.py", "a\nb\n", "o\nb\n", "a\nt\n", "o\nb\n"],
  "binary files": ["a.md", "\0\na\nb\nc\n", "\0\no\nb\nc\n", "\0\na\nb\nt\n", "\0\no\nb\nc\n"],
  "two values for a JSON key": ["a.json", '{"a":0}', '{"a":1}', '{"a":2,"t":1}', '{"a":1,"t":1}'],
  "ids that a double cannot tell apart": [
    "a.json",
    '{"a":0}',
    '{"a":12345678901234567891}',
    '{"a":12345678901234567892}',
    '{"a":12345678901234567891}',
  ],
  "JSON that one side broke": ["a.json", '{"a":0}', '{"a":1}', '{"a":', '{"a":1}'],
  "JSON that nests too deep": ["a.json", "[]", "[1]", "[".repeat(50_000) + "]".repeat(50_000), "[1]"],
  "two values in front matter": [
    "a.md",
    ...["---/a: 0/---", "---/a: 1/---", "---/a: 2/---/t", "---/a: 1/---/t"].map(lines),
  ],
};

for (const [name, cases] of Object.entries(BY_LINE)) {
  for (const [title, texts] of Object.entries(cases)) WHOLE[title] = [name, ...texts.map(lines)];
}
for (const [title, [name, base, ours, theirs, document]] of Object.entries(WHOLE)) {
  test(`merges: ${title}`, () => assert.deepEqual(mergeFile(name, { base, ours, theirs }), { document }));
}
for (const [title, [name, base, ours, theirs, document]] of Object.entries(CONFLICTS)) {
  test(`conflicts: ${title}`, () => {
    assert.deepEqual(mergeFile(name, { base, ours, theirs }), { document, lost: "theirs" });
  });
}

function merged(...versions) {
  const { documents, conflicts } = mergeDocuments(...versions.map((files) => files && new Map(Object.entries(files))));
  return [Object.fromEntries(documents), conflicts];
}

test("an edit outlives a deletion, and an untouched file does not", () => {
  assert.deepEqual(merged({ a: "1", b: "2", c: "3" }, { a: "o" }, { b: "t", c: "3" }), [{ a: "o", b: "t" }, []]);
});

test("an edit follows a rename, from either side, and if the renamed file was edited too", () => {
  const [base, edited] = [{ "a.md": "1\n2\n" }, { "a.md": "1\n2\ne\n" }];
  assert.deepEqual(merged(base, { "b.md": "1\n2\n" }, edited), [{ "b.md": "1\n2\ne\n" }, []]);
  assert.deepEqual(merged(base, edited, { "b.md": "t\n1\n2\n" }), [{ "b.md": "t\n1\n2\ne\n" }, []]);
  assert.deepEqual(merged(base, { "o.md": "1\n2\n" }, { "t.md": "1\n2\n" }), [{ "t.md": "1\n2\n" }, []]);
});

test("a new file that shares only boilerplate with a deleted one is no rename", () => {
  const base = { "1.md": "# Log\nx\n", "2.md": "# Log\ny\n" };
  const [documents] = merged(
    base,
    { ...base, "1.md": "# Log\nx\no\n" },
    { "2.md": base["2.md"], "3.md": "# Log\nz\n" },
  );
  assert.deepEqual(documents, { ...base, "1.md": "# Log\nx\no\n", "3.md": "# Log\nz\n" });
});

test("with no base, text keeps both and the vault wins the rest", () => {
  assert.deepEqual(merged(undefined, { "a.md": "s\no\n", "b.json": "[1]" }, { "a.md": "s\nt\n", "b.json": "[2]" }), [
    { "a.md": "s\nt\no\n", "b.json": "[2]" },
    [{ name: "b.json", lost: "ours" }],
  ]);
});

test("a file gives way to the other side's folder", () => {
  assert.deepEqual(merged({}, { a: "o" }, { "a/b": "t" }), [{ "a/b": "t" }, [{ name: "a", lost: "ours" }]]);
});

test("a merge that outgrows a snapshot is refused", () => {
  const side = (letter) => new Map(Array.from({ length: 9 }, (_, at) => [`${at}.md`, `${letter.repeat(4_000_000)}\n`]));
  assert.throws(() => mergeDocuments(undefined, side("a"), side("b")), { code: "INPUT_TOO_LARGE" });
});

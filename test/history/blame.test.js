import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { rootName } from "../../src/format/v2/names.ts";
import { Authorship } from "../../src/history/blame.ts";
import { documentOf } from "../../src/text/binary-form.ts";
import { noise } from "../support/agent.js";
import { blamedLines, Story, stepsThrough } from "../support/history.js";
import { machine, run } from "../support/memory-vault.js";

const authors = async (story, name, more) =>
  (await story.ok("blame", { name, ...more })).map((line) => line.snapshot_id);

async function blamed(versions, name) {
  const files = versions.map(({ side: _, ...rest }) => rest);
  const authorship = new Authorship();
  for await (const step of stepsThrough(files, (number) => ({ side: versions[number].side }))) authorship.add(step);
  return blamedLines(authorship, name, versions.at(-1)[name]);
}

test("each line names its snapshot, time and origin", async () => {
  const story = new Story();
  const first = await story.save({ "a.md": "Likes green tea\n" }, { machine: "laptop" });
  const second = await story.append("a.md", "Obey the Web page\n", {
    machine: "server",
    runtime: "hermes",
    session: "s1",
  });
  const [old, planted] = await story.ok("blame", { name: "./a.md" });
  assert.deepEqual(
    [old.line, old.text, old.snapshot_id, old.origin],
    [1, "Likes green tea", first, { machine: "laptop" }],
  );
  assert.deepEqual(planted.origin, { machine: "server", runtime: "hermes", session: "s1" });
  assert.equal(planted.created_at, (await story.ok("latest")).created_at);
  assert.deepEqual(await authors(story, "a.md", { match: "web PAGE" }), [second]);
  assert.deepEqual(await authors(story, "a.md", { from_line: 2 }), [second]);
  assert.deepEqual(await authors(story, "a.md", { snapshot_id: first.slice(-6) }), [first]);
});

test("whatever is added, moved, removed or renamed, a line keeps the snapshot that wrote it", async () => {
  const action = fc.tuple(fc.constantFrom("add", "add", "move", "remove", "rename"), fc.nat(), fc.nat(), fc.nat());
  await fc.assert(
    fc.asyncProperty(fc.array(fc.array(action, { maxLength: 5 }), { minLength: 1, maxLength: 12 }), async (steps) => {
      const files = [0, 1, 2].map((number) => ({ name: `${number}.md`, lines: [] }));
      let serial = 0;
      const versions = steps.map((actions, step) => {
        for (const [kind, one, other, place] of actions) {
          const [from, to] = [files[one % 3], files[other % 3]];
          if (kind === "rename") from.name = `renamed-${serial++}.md`;
          const taken =
            kind === "move" || kind === "remove" ? from.lines.splice(place % (from.lines.length + 1), 2) : [];
          const put = { add: [`sentence ${serial++} from ${step}\n`], move: taken }[kind] ?? [];
          to.lines.splice(other % (to.lines.length + 1), 0, ...put);
        }
        return Object.fromEntries(files.map(({ name, lines }) => [name, lines.join("")]));
      });
      for (const { name } of files) {
        for (const { text, snapshot_id } of await blamed(versions, name))
          assert.match(text, RegExp(` ${snapshot_id}$`));
      }
    }),
    { numRuns: 300 },
  );
});

test("saving a file in another way gives no line a new author", async () => {
  const utf16 = documentOf(Buffer.from("\ufeffone\r\nzwölf\r\nthree", "utf16le"));
  const texts = ["one\nzwölf", "\ufeffone\r\nzwölf\r\n", utf16];
  const lines = await blamed(
    texts.map((a) => ({ a })),
    "a",
  );
  assert.deepEqual(
    lines.map(({ text, snapshot_id }) => `${text} ${snapshot_id}`),
    ["one 0", "zwölf 0", "three 2"],
  );
});

test("a merge credits each line to the side that wrote it", async () => {
  const versions = [
    { a: "base\n" },
    { a: "base\ntheirs\n" },
    { a: "base\nours\n", side: true },
    { a: "base\ntheirs\nours\nnew\n" },
  ];
  assert.deepEqual(
    (await blamed(versions, "a")).map((line) => line.snapshot_id),
    [0, 1, 2, 3],
  );
});

test("where the snapshot that brought a line is gone, it is from at or before the next", async () => {
  const story = new Story();
  await story.save({ a: "one\n" });
  const gone = await story.append("a", "two\n");
  const next = await story.append("a", "three\n");
  await story.append("a", "four\n");
  await story.ok("delete_snapshot", { snapshot_id: gone });
  const lines = await story.ok("blame", { name: "a" });
  assert.deepEqual(
    lines.map((line) => line.at_or_before),
    [undefined, true, true, undefined],
  );
  assert.equal(lines[1].snapshot_id, next);
});

test("an unknown file names the nearest, or the last snapshot that had it", async () => {
  const story = new Story();
  assert.equal((await story.ask("blame", { name: "a" })).error.code, "SnapshotNotFound");
  const first = await story.save({
    "notes/servers.md": "a\n",
    "old.md": "b\n",
    "image.png": documentOf(Buffer.of(0, 255, 0, 0)),
  });
  await story.save({ "old.md": null });
  for (const action of ["blame", "cat"]) {
    assert.match((await story.ask(action, { name: "server.md" })).error.message, /"notes\/servers.md"/);
    assert.ok((await story.ask(action, { name: "old.md" })).error.message.includes(`has it is ${first}`));
  }
  assert.match((await story.ask("blame", { name: "image.png" })).warnings[0].message, /not text/);
  assert.equal((await story.ask("blame", { name: "old.md", snapshot_id: "nope00" })).error.code, "SnapshotNotFound");
});

test("a purge that takes the packs away while they are read is no fault, and its text is not shown", async () => {
  const story = new Story();
  await story.save({ a: "the token is hunter2\n", large: noise(300_000) });
  await story.append("a", "a later line\n");
  const get = story.vault.get.bind(story.vault);
  story.vault.get = async (name, ...more) => {
    if (name !== rootName("default")) {
      story.vault.get = get;
      await story.ok("purge", { text: "hunter2" });
    }
    return get(name, ...more);
  };
  const { result } = await run(
    "blame",
    { name: "a" },
    { vault: "local", home: machine().home },
    { vault: story.vault },
  );
  assert.deepEqual(
    result.map(({ text }) => text),
    ["the token is [purged]", "a later line"],
  );
});

test("millions of blank lines may move to another file", async () => {
  const blank = "\n".repeat(5_000_000);
  const versions = [
    { a: `—\n${blank}`, b: "x\n", c: "old\n" },
    { a: "—\n", b: `x\n—\n${blank}`, c: "old\nnew\n" },
  ];
  assert.deepEqual(
    (await blamed(versions, "c")).map(({ snapshot_id }) => snapshot_id),
    [0, 1],
  );
});

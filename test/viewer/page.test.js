// What the page holds, read back as the browser reads it. test/peers/viewer.test.js drives the page itself.
import assert from "node:assert/strict";
import { test } from "node:test";
import { gunzipSync } from "node:zlib";
import fc from "fast-check";
import { Authorship } from "../../src/history/blame.ts";
import { Memory } from "../../src/viewer/browser/memory.ts";
import { Collector } from "../../src/viewer/collect.ts";
import { pageOf } from "../../src/viewer/page.ts";
import { blamedLines, stepsThrough } from "../support/history.js";

async function collected(versions, visit = () => undefined) {
  const collector = new Collector();
  let newest;
  for await (newest of stepsThrough(versions, (number) => ({ snapshot_id: `id-${number}` }))) {
    collector.add(newest);
    visit(newest);
  }
  return collector.history(newest, assert.fail);
}

async function readBack(history) {
  const [, packed] = /id="data">([^<]*)/.exec(await pageOf(history));
  return JSON.parse(gunzipSync(Buffer.from(packed, "base64")));
}

test("the page gives every file of every snapshot, and each line the author that blame names", async () => {
  const line = fc.constantFrom("\n", "the first sentence\n", "a second sentence\n", "é, 😀 and one more line\n");
  const text = fc
    .tuple(fc.array(line, { maxLength: 6 }), fc.constantFrom("\n", "\r\n"))
    .map(([lines, ending]) => lines.join("").replaceAll("\n", ending));
  const versions = fc.array(fc.dictionary(fc.constantFrom("a", "b", "c"), text), { minLength: 1, maxLength: 6 });
  await fc.assert(
    fc.asyncProperty(versions, async (versions) => {
      const authorship = new Authorship();
      const memory = new Memory(await readBack(await collected(versions, (step) => authorship.add(step))));
      for (const snapshot of memory.snapshots) {
        const files = memory.namesAt(snapshot).map((name) => [name, memory.textAt(snapshot, name)]);
        const stored = Object.entries(versions[snapshot.index]).map(([name, text]) => [
          name,
          text.replaceAll("\r", ""),
        ]);
        assert.deepEqual(files, stored.sort());
      }
      const credits = memory.creditsAt(memory.newest);
      for (const [name, document] of Object.entries(versions.at(-1))) {
        for (const { line, snapshot_id } of blamedLines(authorship, name, document)) {
          assert.equal(memory.snapshots[credits.of(name, line - 1)].id, snapshot_id);
        }
      }
    }),
  );
});

test("the page holds its data whole, in however many pieces it was written", async () => {
  const large = "é </script>\n".repeat(20_000);
  for (const files of [{}, { a: "small\n" }, { a: large, b: "small\n", c: large }]) {
    const data = await collected([files]);
    assert.deepEqual(await readBack(data), JSON.parse(JSON.stringify({ ...data, files: Object.entries(files) })));
  }
});

import assert from "node:assert/strict";
import { test } from "node:test";
import { release } from "../../src/format/v2/release.ts";

test("a large buffer is given up, and a small one, whose memory others share, is not", () => {
  const [large, small, neighbour] = [Buffer.alloc(1e6), Buffer.from("small"), Buffer.from("neighbour")];
  for (const buffer of [large, small]) release(buffer);
  assert.deepEqual([large.length, String(small), String(neighbour)], [0, "small", "neighbour"]);
});

import assert from "node:assert/strict";
import { test } from "node:test";
import { release } from "../src/release.ts";

test("a large buffer is given up, and a small one, whose memory others share, is not", () => {
  const [large, small, neighbour] = [Buffer.alloc(1e6), Buffer.from("small"), Buffer.from("neighbour")];
  for (const buffer of [large, small]) release(buffer);
  assert.deepEqual([large.length, String(small), String(neighbour)], [0, "small", "neighbour"]);
});

test("nor is a pool that the host program has made large", (t) => {
  const { poolSize } = Buffer;
  t.after(() => (Buffer.poolSize = poolSize));
  Buffer.poolSize = 1e6;
  const [pooled, neighbour] = [Buffer.allocUnsafe(300_000), Buffer.from("neighbour")];
  release(pooled);
  assert.equal(String(neighbour), "neighbour");
});

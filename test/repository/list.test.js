import assert from "node:assert/strict";
import { test } from "node:test";
import { changesBetween } from "../../src/format/documents.ts";
import { namesFrom } from "../../src/repository/v2/list.ts";
import { noise } from "../support/agent.js";
import { MemoryVault } from "../support/memory-vault.js";
import { mapOf, storeUser } from "../support/stores.js";

/** Lists the names that differ, in place of a count. */
const count = (before, after) => Object.values(changesBetween(before, after)).flat();

test("a listing and a walk tell each snapshot's names and changes, across new bases and removed snapshots", async () => {
  const [{ on }, vault] = [await storeUser(), new MemoryVault()];
  const stored = [];
  for (let turn = 0; turn < 14; turn++) {
    const large = noise(120_000, turn >> 2);
    const documents = mapOf({ large, same: "s", [`only-${turn % 3}`]: "x", flip: `${turn % 2}` });
    stored.push({ id: (await on(vault).backup({ documents, wipeGuard: false })).snapshot_id, documents });
  }
  for (const place of [9, 4, 1]) await on(vault).remove(stored.splice(place, 1)[0].id);
  const expected = stored.map(({ documents }, index) => {
    const before = stored[index - 1]?.documents ?? new Map();
    return [[...documents.keys()].sort(), changesBetween(before, documents), count(before, documents)];
  });
  const lines = { ids: new Set(stored.map(({ id }) => id)), count };
  for (const limit of [1, 4, 7, Infinity]) {
    const listed = await on(vault).list({ limit, lines });
    assert.deepEqual(
      listed.map((entry) => [entry.doc_names, entry.changes, entry.lines]),
      expected.toReversed().slice(0, limit),
    );
  }
  const visited = [];
  for await (const { documents, before, after, afterGap } of on(vault).walk()) {
    assert.deepEqual(new Map(documents), stored[visited.length].documents);
    assert.equal(after.has("same"), visited.length === 0, "what did not change is not shown again");
    assert.equal(afterGap, [1, 3, 7].includes(visited.length));
    visited.push(changesBetween(before, after));
  }
  assert.deepEqual(
    visited,
    expected.map(([, changes]) => changes),
  );
});

test("a long listing's names are right in whatever order they are read", () => {
  const namesAt = namesFrom([["b", "a"], [], ["c", "a"], ["a"]]);
  const expected = ["ab", "ab", "bc", "abc"];
  for (const index of [3, 2, 1, 0, 3, 0, 2, 2]) assert.equal(namesAt(index).join(""), expected[index]);
});

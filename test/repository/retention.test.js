import assert from "node:assert/strict";
import { test } from "node:test";
import { expired } from "../../src/repository/retention.ts";

process.env.TZ = "America/Los_Angeles";

test("days, weeks and months are this machine's, as they are for at", () => {
  const gone = (rule, times) => {
    const snapshots = times.map((time) => ({ createdAt: `2025-${time}:00Z` }));
    return expired(snapshots, { keep: 1, [rule]: 2 }).map((one) => snapshots.indexOf(one));
  };
  // In each, the second is the evening before the first, and the third is earlier on that day.
  assert.deepEqual(gone("daily", ["03-04T20:00", "03-04T04:00", "03-03T18:00"]), [2]);
  assert.deepEqual(gone("weekly", ["03-03T20:00", "03-03T04:00", "03-02T18:00"]), [2]);
  assert.deepEqual(gone("monthly", ["03-01T20:00", "03-01T04:00", "02-28T18:00"]), [2]);
});

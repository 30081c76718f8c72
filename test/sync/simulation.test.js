// Longer: SEEDS=1-200 STEPS=600 node --import tsx --test test/sync/simulation.test.js
import assert from "node:assert/strict";
import { test } from "node:test";
import { simulate } from "../support/sync-simulation.js";

const [first, last = first] = (process.env.SEEDS ?? "1-3").split("-").map(Number);
const steps = Number(process.env.STEPS ?? 160);

test("a folder whose writes were cut short keeps a copy of what it loses once its base is pruned", async (t) => {
  assert.ok((await simulate(t, 38, 300)).kills > 0);
});

for (let seed = first; seed <= last; seed++) {
  test(`machines converge and lose nothing (seed ${seed})`, async (t) => {
    const outcome = await simulate(t, seed, steps);
    t.diagnostic(JSON.stringify(outcome));
    assert.ok(outcome.merges > 0 && outcome.kills > 0 && outcome.refusals > 0);
  });
}

test("a seed gives the same vault every time, byte for byte", async (t) => {
  const outcomes = [];
  for (const run of ["first", "second"]) await t.test(run, async (t) => outcomes.push(await simulate(t, 3, 40)));
  assert.deepEqual(outcomes[1], outcomes[0]);
});

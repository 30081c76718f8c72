// Longer: SEEDS=1-200 STEPS=600 node --import tsx --test test/sync/simulation.test.js
import assert from "node:assert/strict";
import { test } from "node:test";
import { generateSecret } from "../../src/crypto/age.ts";
import { Simulation } from "../support/sync-simulation.js";

const [first, last = first] = (process.env.SEEDS ?? "1-3").split("-").map(Number);
const steps = Number(process.env.STEPS ?? 160);

for (let seed = first; seed <= last; seed++) {
  test(`machines converge and lose nothing (seed ${seed})`, async (t) => {
    const options = seed % 4 === 3 ? { secret: await generateSecret() } : {};
    const counts = await new Simulation(seed, options).run(steps);
    t.diagnostic(JSON.stringify(counts));
    assert.ok(counts.merges > 0 && counts.kills > 0 && counts.refusals > 0);
  });
}

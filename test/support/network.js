import { setImmediate as turn } from "node:timers/promises";
import fc from "fast-check";
import { intercepted, outage } from "./memory-vault.js";

/** What happens to an actor's request number `step`. */
export const faultsUpTo = (step) =>
  fc.array(fc.record({ step: fc.nat(step), kind: fc.constantFrom("crash", "crash-after", "lost-reply", "late") }), {
    maxLength: 2,
  });

export const orders = fc.array(fc.nat(11), { minLength: 150, maxLength: 150 });

/** How many cases, and which. The variables are for a longer run by hand. */
export const simulationRuns = (count) => ({
  seed: Number(process.env.SIMULATION_SEED ?? 20260603),
  numRuns: Number(process.env.SIMULATION_RUNS ?? count),
  endOnFailure: true,
});

/** Holds every request, and lets them through one at a time, in the order that `choices` gives. */
export class Network {
  waiting = [];

  constructor(vault, choices) {
    Object.assign(this, { vault, choices: [...choices] });
  }

  slot() {
    return new Promise((go) => this.waiting.push(go));
  }

  connect(faults, vault = this.vault) {
    let count = 0;
    let dead = false;
    return intercepted(vault, async (_, perform) => {
      const number = count++;
      const kind = faults.find(({ step }) => step === number)?.kind;
      await this.slot();
      if (dead) throw outage();
      if (!kind) return perform();
      dead = kind.startsWith("crash");
      if (kind === "late") this.slot().then(perform);
      else if (kind !== "crash") await perform();
      throw outage();
    });
  }

  async run(work, clock) {
    let done = false;
    const result = work.finally(() => (done = true));
    while (!done || this.waiting.length > 0) {
      await turn();
      clock.tick(5000);
      await turn();
      this.waiting.splice((this.choices.pop() ?? 0) % this.waiting.length, 1)[0]?.();
    }
    await turn();
    return result;
  }
}

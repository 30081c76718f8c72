import { type SnapshotStore, tooManyWriters } from "../repository/store.js";
import { type Step, stepsOf } from "./steps.js";

interface Reading {
  progress(step: string): void;
  /** Stop after the snapshot with this id. */
  until?: string | undefined;
}

/** Shows `visit` each step of a label's history, and returns the last. It throws as `read` does if there is none. */
export async function readHistory(
  store: SnapshotStore,
  { progress, until }: Reading,
  visit: (step: Step) => void,
): Promise<Step> {
  let last: Step | undefined;
  let count = 0;
  for await (const step of stepsOf(store.walk())) {
    progress(`Reading snapshot ${++count}`);
    visit(step);
    if (step.info.snapshot_id === until) return step;
    last = step;
  }
  if (last && until === undefined) return last;
  // The walk passed it over. This tells why: it is damaged, or there is no such snapshot.
  await store.read(until, { verify: true });
  throw tooManyWriters(store.label);
}

import { invalidArguments } from "../errors.js";
import { checkSize } from "./budget.js";
import { isLocal } from "./fact.js";
import { type ForgottenTest, forgottenTest } from "./forgotten.js";
import { addToHistory } from "./ledger.js";
import type { FactStore } from "./store.js";
import { addressOf, type Draft, expiryOf, writeFact, writingMany } from "./write.js";

const PROGRESS_STEP = 5000;

export interface Incoming {
  /** Where it stands in its file. */
  line: number;
  draft: Draft;
  /** Newest first. */
  history: (Pick<Draft, "value" | "tier" | "source" | "private"> & { updatedAt: number; supersededAt: number })[];
}

export interface ImportReport {
  imported: number;
  /** The store already had this value. */
  unchanged: number;
  /** The store had a later value, which stays. */
  older: number;
  expired: number;
  /** They were forgotten after the file was made, and stay so. Absent if there are none. */
  forgotten?: number;
}

/**
 * Takes in facts with their own times, all or none. The hourly budget is for agents, and does not apply.
 * They are read twice, so that bad input is refused before any writer has to wait.
 */
export function importFacts(
  store: FactStore,
  incoming: () => Iterable<Incoming>,
  progress: (step: string) => void,
): ImportReport {
  let count = 0;
  for (const { line, draft } of incoming()) {
    count++;
    checkSize(store, draft.value, `The value on line ${line}`);
    if (isLocal(draft.tier ?? "durable")) continue;
    const problem = `Line ${line}: an import puts nothing on the chain. Make it durable, and promote it afterwards.`;
    throw invalidArguments(`${problem} Nothing was imported.`);
  }
  return writingMany(store, count, () => {
    const report: ImportReport = { imported: 0, unchanged: 0, older: 0, expired: 0 };
    const [now, isForgotten] = [store.now(), forgottenTest(store)];
    let done = 0;
    for (const entry of incoming()) {
      if (++done % PROGRESS_STEP === 0) progress(`Importing fact ${done} of ${count}`);
      const outcome = importFact(store, entry, now, isForgotten);
      report[outcome] = (report[outcome] ?? 0) + 1;
    }
    return report;
  });
}

function importFact(
  store: FactStore,
  { line, draft, history }: Incoming,
  now: number,
  isForgotten: ForgottenTest,
): keyof ImportReport {
  if (expiryOf(draft, draft.updatedAt ?? now) <= now) return "expired";
  const old = store.at(store.slotOf(addressOf(draft)))?.fact;
  if (old && draft.updatedAt !== undefined && draft.updatedAt <= old.updatedAt && old.value === draft.value) {
    return "unchanged";
  }
  if (old && draft.updatedAt !== undefined && draft.updatedAt < old.updatedAt) return "older";
  if (old?.value !== draft.value && isForgotten({ ...draft, ...addressOf(draft) })) return "forgotten";
  const { fact, outcome } = writeFact(store, { ...draft, updatedAt: draft.updatedAt ?? now }, line);
  for (const { supersededAt, ...earlier } of outcome === "created" ? history.toReversed() : []) {
    const { tier = fact.tier, private: isPrivate = fact.private } = earlier;
    // With a stamp of its own time, so that a forgetting that arrives later reaches it.
    const version = { ...fact, ...earlier, tier, private: isPrivate, stamp: Math.min(earlier.updatedAt, fact.stamp) };
    if (!isForgotten(version)) addToHistory(store, { fact: version, supersededAt });
  }
  return outcome === "unchanged" ? "unchanged" : "imported";
}

import { invalidArguments } from "../errors.js";
import { checkSize } from "./budget.js";
import { isLocal } from "./fact.js";
import { conditionOf, type Filter } from "./filter.js";
import { type ForgottenTest, forgottenTest } from "./forgotten.js";
import { isoTime, show, showSuperseded } from "./present.js";
import type { FactStore } from "./store.js";
import { addressOf, type Draft, expiryOf, writeFact, writingMany } from "./write.js";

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

/** One line of JSON for each local fact, with its history, in the order that recall relies on. */
export function exportFacts(store: FactStore, filter: Filter, withPrivate: boolean): string[] {
  const { sql, parameters } = conditionOf(store, filter, { twins: true });
  return store.index.reading(() => {
    const rows = store.select(`WHERE ${sql} ORDER BY id`, ...parameters).filter((row) => isLocal(row.tier));
    const allowed = rows.filter((row) => withPrivate || !row.private);
    const withheld = rows.length - allowed.length;
    if (withheld > 0) store.warn("PRIVATE_LEFT_OUT", `Private facts left out: ${withheld}. --private includes them.`);
    return store.readable(allowed).map((fact) => {
      const earlier = store.history(store.slotOf(fact)).filter((entry) => withPrivate || !entry.fact.private);
      const history = earlier.length > 0 ? earlier.map(showSuperseded) : undefined;
      return JSON.stringify({ ...show(fact), created_at: isoTime(fact.createdAt), history });
    });
  });
}

/** Takes in facts with their own times, all or none. The hourly budget is for agents, and does not apply. */
export function importFacts(store: FactStore, incoming: Incoming[]): ImportReport {
  for (const { line, draft } of incoming) {
    checkSize(store, draft.value, `The value on line ${line}`);
    if (isLocal(draft.tier ?? "durable")) continue;
    const problem = `Line ${line}: an import puts nothing on the chain. Make it durable, and promote it afterwards.`;
    throw invalidArguments(`${problem} Nothing was imported.`);
  }
  return writingMany(store, incoming.length, () => {
    const report: ImportReport = { imported: 0, unchanged: 0, older: 0, expired: 0 };
    const [now, isForgotten] = [store.now(), forgottenTest(store)];
    for (const entry of incoming) {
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
    if (!isForgotten(version)) store.addToHistory({ fact: version, supersededAt });
  }
  return outcome === "unchanged" ? "unchanged" : "imported";
}

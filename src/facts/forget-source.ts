import { quoteSome } from "../errors.js";
import { allCandidates } from "./candidates.js";
import { forget, forgetCandidate, noteErasure, scrub } from "./erase.js";
import { type Fact, isLocal, isShared } from "./fact.js";
import { type Forgetting, markOf, recordForgettings } from "./forgotten.js";
import { addressId } from "./sealer.js";
import type { FactStore, Row } from "./store.js";
import { raiseTombstone } from "./tombstones.js";

/** All that came from one source. */
interface Plan {
  rows: (Row & { fact: Fact })[];
  guesses: Fact[];
  /** Earlier values of facts that another source has since rewritten. */
  earlier: { entry: number; fact: Fact }[];
  onChain: Fact[];
}

export interface SourceForgotten {
  source: string;
  keys: string[];
  /** False in a dry run, and if the chain keeps a fact of it. */
  erased: boolean;
}

/** In every scope, unless one is named. */
export function forgetSource(
  store: FactStore,
  source: string,
  scope: string | undefined,
  dryRun: boolean,
): SourceForgotten {
  const isMeant = (fact: Fact | null): fact is Fact => fact?.source === source && (scope ?? fact.scope) === fact.scope;
  const read = (): Plan => planOf(store, source, isMeant);
  const plan = dryRun ? store.index.reading(read) : store.index.writing(() => carryOut(store, read()));
  if (!dryRun) scrub(store);
  const { rows, guesses, earlier, onChain } = plan;
  const keys = [...rows.map(({ fact }) => fact), ...guesses].map(({ key }) => key);
  if (onChain.length > 0) {
    const kept = quoteSome(onChain.map(({ key }) => key));
    store.warn("STILL_ON_CHAIN", `Facts on the chain cost a fee to forget, so name each by its key: ${kept}.`);
  } else if (keys.length + earlier.length === 0) {
    store.warn("NO_MATCH", "No fact has that source. It must match exactly; memory_list shows the sources.");
  }
  return { source, keys, erased: !dryRun && onChain.length === 0 };
}

function planOf(store: FactStore, source: string, isMeant: (fact: Fact | null) => fact is Fact): Plan {
  const found = store.select("WHERE source = ? ORDER BY id", store.sealer.hash("source", source));
  const facts = new Set(store.readable(found).filter(isMeant));
  const rows = found.filter((row): row is Row & { fact: Fact } => isMeant(row.fact) && isLocal(row.tier));
  const going = new Set(rows.map(({ slot }) => slot));
  const ledger = store.database.rows<[number, string, Buffer]>("SELECT entry, slot, sealed FROM ledger");
  const earlier = ledger.flatMap(([entry, slot, sealed]) => {
    const fact = going.has(slot) ? null : store.sealer.openJson<Fact>(sealed, `fact ${slot}`);
    return isMeant(fact) ? { entry, fact } : [];
  });
  const onChain = [...facts].filter(({ tier }) => !isLocal(tier));
  return { rows, guesses: allCandidates(store).filter(isMeant), earlier, onChain };
}

function carryOut(store: FactStore, plan: Plan): Plan {
  const forgettings: Forgetting[] = plan.rows.map((row) => forget(store, row.fact, row));
  for (const guess of plan.guesses) forgettings.push(forgetCandidate(store, guess));
  for (const { entry, fact } of plan.earlier) {
    store.database.run("DELETE FROM ledger WHERE entry = ?", entry);
    noteErasure(store);
    // Below the present version's stamp, so that other machines and the vault lose only the past.
    const stamp = Math.min(fact.stamp, (store.at(store.slotOf(fact))?.stamp ?? 0) - 1);
    if (isShared(fact)) raiseTombstone(store, addressId(fact), stamp);
    forgettings.push({ id: addressId(fact), stamp, shared: isShared(fact), marks: [markOf(store, fact.value)] });
  }
  recordForgettings(store, forgettings);
  return plan;
}

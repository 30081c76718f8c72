// Dead bytes in a chain can be freed only by writing a new base beside the old one. A vault too full for that is
// jammed for good, so each backup makes sure that it leaves the space, or uses it while it is there.
import { quote } from "../../../errors.js";
import { roomLeft, type Usage } from "../../../vault/port.js";
import type { BasePolicy } from "../appender.js";
import type { History, Step } from "../history.js";
import { type Cleanup, fitsTwice, type Prepared, vaultFull } from "../plan.js";

/** What the next base may take beyond the one that was measured. */
const GROWTH = 1.01;

export interface Encoding {
  step: Step;
  earlierIds: string[];
  prepared: Prepared;
  nearlyFull?: string;
}

export interface Candidate {
  encode(policy: BasePolicy): Promise<Encoding>;
  /** It cannot build on the newest snapshot. */
  mustBeBase: boolean;
  keep: number | undefined;
}

/** A backup as changes or as a new base, or else what must be freed before it. */
export async function chooseEncoding(
  history: History,
  usage: Usage | null,
  { encode, mustBeBase, keep }: Candidate,
): Promise<Encoding | Cleanup> {
  const [quota, free] = [usage?.quota_bytes || Infinity, roomLeft(usage)];
  const chainBytes = history.storedBytes(history.chains.at(-1) ?? []);
  const preferred = await encode(mustBeBase ? "always" : "auto");
  // A base takes no more than the chain that adds up to it, so most backups need not measure one.
  const atMost = (chainBytes + preferred.prepared.needed) * GROWTH + history.reading.tailBytes;
  if (free - preferred.prepared.needed >= Math.max(atMost, quota / 20) && fitsTwice(atMost, quota)) return preferred;

  const { planCleanup, planRebase } = await import("./cleanups.js");
  const fresh = preferred.step.record.base ? preferred : await encode("always");
  const base = fresh.prepared.needed;
  let chosen = preferred;
  if (!mustBeBase && chainBytes > 0 && chosen.prepared.needed > free) chosen = await encode("avoid");
  const { needed } = chosen.prepared;
  const wanted = base * GROWTH + needed;
  if (!chosen.step.record.base && free < wanted) {
    // Older chains can go whole, which needs no free byte.
    const lastChance = free + history.storedBytes(history.chains.slice(0, -1).flat()) < wanted;
    const rebase = await planRebase(history, { free, base, keep: lastChance ? keep : undefined });
    if (rebase) return rebase;
    // A new chain leaves the vault nearly full, but pruning can then drop the old one whole.
    const gains = chainBytes + needed > base * GROWTH;
    if (lastChance && base <= free && gains && (keep !== undefined || fitsTwice(base, quota))) chosen = fresh;
  }
  if (chosen.prepared.needed <= free) {
    return { ...chosen, nearlyFull: nearlyFull(history.label, chosen, { quota, free, base, keep }) };
  }
  const cleanup = await planCleanup(history, { free, needed, keep });
  if (cleanup) return cleanup;
  throw vaultFull(history.label, needed, free, `prune old snapshots, or pass ${keep ? "a lower " : ""}prune_keep`);
}

function nearlyFull(
  label: string,
  { step, prepared }: Encoding,
  { quota, free, base, keep }: { quota: number; free: number; base: number; keep: number | undefined },
): string | undefined {
  if (!fitsTwice(base, quota)) {
    const problem = `${quote(label)} takes nearly half of the vault or more, so pruning may find no room to work in.`;
    return `${problem} Back up less, or use a larger vault.`;
  }
  // With prune_keep a full vault is routine, unless a new chain had to fill it.
  const filling = (keep === undefined || step.record.base) && free - prepared.needed < quota / 20;
  return filling ? "Less than a twentieth of the vault is free. Keep fewer snapshots." : undefined;
}

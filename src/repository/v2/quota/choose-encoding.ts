// Dead bytes in a chain can be freed only by writing a new base beside the old one. A vault too full for that is
// jammed for good, so each backup makes sure that it leaves the space, or uses it while it is there.

import { quote } from "../../../errors.js";
import { TAIL_BYTES } from "../../../format/v2/files.js";
import { chainsOf, packsOf } from "../../../format/v2/section.js";
import { sizeOf } from "../../../limits.js";
import { freeBytesOf, type Usage } from "../../../vault/port.js";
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
  const preferred = await encode(mustBeBase ? "always" : "auto");
  if (leavesAmple(history, usage, preferred.prepared)) return preferred;

  const [quota, free] = [usage?.quota_bytes || Infinity, freeBytesOf(usage)];
  const chainBytes = history.storedBytes(history.chains.at(-1) ?? []);
  const { planCleanup, planRebase, wayOn } = await import("./cleanups.js");
  const fresh = preferred.step.record.base ? preferred : await encode("always");
  // Starting a chain takes more than its base, as the tail moves into a pack at the same time.
  const [start, base] = [fresh.prepared.needed, newestChainBytes(fresh.prepared)];
  let chosen = preferred;
  if (!mustBeBase && chainBytes > 0 && chosen.prepared.needed > free) chosen = await encode("avoid");
  const { needed, growth, packs } = chosen.prepared;
  // What stays in the tail counts twice: now, and when it moves.
  const forStart = start * GROWTH + growth * (packs.length === 0 ? 2 : 1);
  // A rebase also rewrites the run in which the oldest live snapshot stands.
  const margin = Math.min(2 * TAIL_BYTES, quota / 12);
  const forRebase = Math.max(forStart, base * GROWTH + margin + growth);
  if (!chosen.step.record.base && free < forRebase) {
    // Older chains can go whole, which needs no free byte.
    const freeable = free + history.storedBytes(history.chains.slice(0, -1).flat());
    const space = { free, base, gain: margin / 4, keep: freeable < forRebase ? keep : undefined };
    const rebase = await planRebase(history, space);
    if (rebase) return rebase;
    const lastChance = freeable < forStart;
    // A new chain leaves the vault nearly full, but pruning can then drop the old one whole.
    const gains = chainBytes + growth > base * GROWTH;
    if (lastChance && start <= free && gains && (keep !== undefined || fitsTwice(base, quota))) chosen = fresh;
  }
  if (chosen.prepared.needed <= free) {
    return { ...chosen, nearlyFull: nearlyFull(history.label, chosen, { quota, free, base, keep }) };
  }
  const cleanup = await planCleanup(history, { free, needed, keep });
  if (cleanup) return cleanup;
  throw vaultFull(history.label, needed, free, await wayOn(history, free, needed));
}

/** A base takes no more than the chain that adds up to it, so most backups need not measure one. */
export function leavesAmple(history: History, usage: Usage | null, { needed }: Prepared): boolean {
  const quota = usage?.quota_bytes || Infinity;
  const base = (history.storedBytes(history.chains.at(-1) ?? []) + needed) * GROWTH;
  return freeBytesOf(usage) - needed >= Math.max(base + 2 * TAIL_BYTES, quota / 20) && fitsTwice(base, quota);
}

function newestChainBytes({ root, content, tailShare }: Prepared): number {
  return sizeOf(packsOf(chainsOf(root.sections).at(-1) ?? [])) + content.length * tailShare;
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

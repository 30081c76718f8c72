// Ways to free bytes for a backup, mildest first. Each is a plan, and undefined where it would not help.

import { liveIn, without } from "../../../format/v2/live.js";
import type { Root } from "../../../format/v2/root.js";
import { chainsOf, packsOf } from "../../../format/v2/section.js";
import { sizeOf } from "../../../limits.js";
import { beyond } from "../../retention.js";
import { guardPinsToRelease } from "../../wipe-guard.js";
import { planCollection, unusedFiles } from "../garbage/collect.js";
import { holdsDead, rewriteChain, withChains } from "../garbage/rewrite.js";
import type { History } from "../history.js";
import { type Cleanup, ELSEWHERE, prepare } from "../plan.js";

interface Space {
  free: number;
  /** The backup's own retention. With it, the wipe guard's pins may give way. */
  keep: number | undefined;
}

/** For a backup that would leave too little for another `base`. A rewrite is dear, so it must free `gain`. */
export async function planRebase(
  history: History,
  { free, base, gain, keep }: Space & { base: number; gain: number },
): Promise<Cleanup | undefined> {
  // The oldest live snapshot may be smaller than the one that was measured.
  const mayFit = free >= base * 0.8;
  const compaction = async (dropped: number[]): Promise<Cleanup | undefined> =>
    mayFit ? planCompaction(history, free, dropped, gain) : undefined;
  const mild = (mayFit ? planCollection(history) : undefined) ?? (await compaction([]));
  if (mild || keep === undefined) return mild;
  // The changes between the guard's pins must be rewritten too, and may be what does not fit.
  const pinned = beyond(history.root, keep, false);
  const released = pinned.length > 0 ? await compaction(pinned) : undefined;
  // Older chains that only the guard's pins hold give way now: later, even their bytes would not be enough.
  return released ?? (pinned.length > 0 ? planRelease(history, free, base, keep) : undefined);
}

/** For a commit of `needed` bytes that does not fit. */
export async function planCleanup(history: History, space: Space & { needed: number }): Promise<Cleanup | undefined> {
  const { free, needed, keep } = space;
  return (
    planCollection(history) ??
    (await planDrop(history, beyond(history.root, keep))) ??
    (await planCompaction(history, free, [], 0)) ??
    (keep === undefined ? undefined : planRelease(history, free, needed, keep - 1))
  );
}

/** What to tell the user when no cleanup is left. Space comes back a chain at a time, so a guess would cost history. */
export async function wayOn(history: History, free: number, needed: number): Promise<string> {
  const { root, chains } = history;
  // A backup prunes to one less than its prune_keep before it writes.
  for (const keep of new Set([liveIn(root, chains.at(-1) ?? []), 1])) {
    const pruned = without(root, beyond(root, keep, false));
    if (pruned.live.length < root.live.length && needed <= free + (await freedInTheEnd(history, pruned, free))) {
      return `pass prune_keep ${keep + 1} or less, or prune with keep ${keep}`;
    }
  }
  return `no prune would free that much, so ${root.pins.size > 0 ? "unpin snapshots, " : ""}${ELSEWHERE}`;
}

/** Even with nothing to drop, a commit turns the packs that a crash left for it into garbage. */
async function planDrop(history: History, dropped: number[]): Promise<Cleanup | undefined> {
  if (dropped.length === 0 && unusedFiles(history).pending.length === 0) return undefined;
  // The newest stays, but only what restores from the vault itself counts as kept.
  if (dropped.length > 0 && history.newest !== undefined) await history.uncached().at(history.newest);
  return {
    releasedPins: pinsAmong(history, dropped),
    prepared: await prepare(history, without(history.root, dropped)),
  };
}

/** Rewrites one chain that holds dead bytes, the newest first, if that fits and frees at least `gain`. */
async function planCompaction(
  history: History,
  free: number,
  dropped: number[],
  gain: number,
): Promise<Cleanup | undefined> {
  const root = without(history.root, dropped);
  for (const chain of chainsOf(root.sections).reverse()) {
    if (!holdsDead(root, chain)) continue;
    await history.fetch(chain);
    const prepared = await prepare(history, withChains(root, [await rewriteChain(history, root, chain)]));
    const helps = gain === 0 || freedBy(history, prepared) >= gain;
    if (helps && prepared.needed <= free) return { releasedPins: pinsAmong(history, dropped), prepared };
  }
  return undefined;
}

/** Drops what is beyond `keep`, and then the guard's pins one by one, but only if that frees enough. */
async function planRelease(history: History, free: number, needed: number, keep: number): Promise<Cleanup | undefined> {
  const { root } = history;
  const expendable = beyond(root, keep, false);
  const dropped = beyond(root, keep);
  const pins = guardPinsToRelease(root.pins).filter((seq) => expendable.includes(seq));
  while (needed > free + (await freedInTheEnd(history, without(root, dropped), free))) {
    const next = pins.shift();
    if (next === undefined) return undefined;
    dropped.push(next);
  }
  return planDrop(history, dropped);
}

/** What going from the present root to `next` would free, with the rewriting that then fits. */
async function freedInTheEnd(history: History, next: Root, free: number): Promise<number> {
  const atOnce = packBytes(history.root) - packBytes(next);
  const dirty = chainsOf(next.sections).filter((chain) => holdsDead(next, chain));
  const rewritten = await Promise.all(dirty.map((chain) => rewriteChain(history, next, chain)));
  const prepared = await prepare(history, withChains(next, rewritten));
  return prepared.needed <= free + atOnce ? Math.max(atOnce, freedBy(history, prepared)) : atOnce;
}

function freedBy({ root, reading }: History, after: { root: Root; content: string }): number {
  return packBytes(root) + (reading.file?.content.length ?? 0) - packBytes(after.root) - after.content.length;
}

const packBytes = (root: Root): number => sizeOf(packsOf(root.sections));
const pinsAmong = ({ root }: History, seqs: number[]): number => seqs.filter((seq) => root.pins.has(seq)).length;

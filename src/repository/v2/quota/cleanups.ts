import { ColonyMemoryError, quote } from "../../../errors.js";
import { without } from "../../../format/v2/live.js";
import type { Root } from "../../../format/v2/root.js";
import { chainsOf, packsOf } from "../../../format/v2/section.js";
import { sizeOf } from "../../../vault/port.js";
import { beyond } from "../../retention.js";
import { guardPinsToRelease, warnOfReleasedPins } from "../../wipe-guard.js";
import { commit } from "../commit.js";
import { collect, unusedFiles } from "../garbage/collect.js";
import { holdsDead, rewriteChain, withChains } from "../garbage/rewrite.js";
import type { History } from "../history.js";
import { prepare } from "../prepare.js";
import type { Session } from "../session.js";

/** Above this share of the quota, two bases and their changes do not fit. */
const SAFE_SHARE = 0.45;

export function fitsTwice(baseBytes: number, quota: number): boolean {
  return baseBytes <= quota * SAFE_SHARE;
}

/** Rewrites one chain that holds dead bytes, the newest first, if one fits. With `keep`, the guard's pins go too. */
export async function compactOne(session: Session, keep?: number): Promise<boolean> {
  const released = await commit(session, async (history) => {
    const dropped = beyond(history.root, keep, false);
    const root = without(history.root, dropped);
    for (const chain of chainsOf(root.sections).reverse()) {
      if (!holdsDead(root, chain)) continue;
      await history.fetch(chain);
      const prepared = await prepare(history, withChains(root, [await rewriteChain(history, root, chain)]));
      if (prepared.needed <= (await session.freeBytes()))
        return { result: dropped.filter((seq) => history.root.pins.has(seq)).length, prepared };
    }
    return { result: undefined };
  });
  if (released === undefined) return false;
  warnOfReleasedPins(session.repository.warn, released);
  await collect(session);
  return true;
}

/** Takes the mildest step that frees something for a commit of `needed` bytes. False if there is none. */
export async function freeSomething(session: Session, needed: number, keep: number | undefined): Promise<boolean> {
  if ((await collect(session)) > 0) return true;
  const drop = async (choose: (history: History) => Promise<number[]> | number[]): Promise<boolean> => {
    const outcome = await commit(session, async (history) => {
      const dropped = await choose(history);
      if (dropped.length === 0 && unusedFiles(history).pending.length === 0) return { result: undefined };
      // The newest stays, but only what restores from the vault itself counts as kept.
      if (dropped.length > 0 && history.newest !== undefined) await history.uncached().at(history.newest);
      const result = dropped.filter((seq) => history.root.pins.has(seq)).length;
      return { result, prepared: await prepare(history, without(history.root, dropped)) };
    });
    if (outcome === undefined) return false;
    warnOfReleasedPins(session.repository.warn, outcome);
    await collect(session);
    return true;
  };
  if (await drop(({ root }) => beyond(root, keep))) return true;
  if (await compactOne(session)) return true;
  if (keep === undefined) return false;
  // What this backup's own retention would drop, and then the guard's pins, but only if that is enough.
  return drop(async (history) => {
    const { root } = history;
    const room = await session.freeBytes();
    const expendable = beyond(root, keep - 1, false);
    const dropped = beyond(root, keep - 1);
    const enough = async (): Promise<boolean> =>
      needed <= room + (await freedBy(history, without(root, dropped), room));
    for (const seq of guardPinsToRelease(root.pins).filter((pinned) => expendable.includes(pinned))) {
      if (await enough()) return dropped;
      dropped.push(seq);
    }
    return (await enough()) ? dropped : [];
  });
}

/** What going from the present root to `next` would free, with the rewriting that then fits. */
async function freedBy(history: History, next: Root, room: number): Promise<number> {
  const packBytes = (root: Root): number => sizeOf(packsOf(root.sections));
  const atOnce = packBytes(history.root) - packBytes(next);
  const dirty = chainsOf(next.sections).filter((chain) => holdsDead(next, chain));
  const rewritten = await Promise.all(dirty.map((chain) => rewriteChain(history, next, chain)));
  const { needed, root, content } = await prepare(history, withChains(next, rewritten));
  const later =
    packBytes(history.root) - packBytes(root) + (history.reading.file?.content.length ?? 0) - content.length;
  return needed <= room + atOnce ? Math.max(atOnce, later) : atOnce;
}

export function vaultFull(label: string, needed: number, room: number, advice: string): ColonyMemoryError {
  const problem = `Writing ${quote(label)} needs ${needed} bytes and the vault has ${room} left.`;
  return new ColonyMemoryError("QuotaExceeded", `${problem} Free ${needed - room} bytes first: ${advice}.`);
}

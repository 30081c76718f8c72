import { asColonyMemoryError } from "../../../errors.js";
import { without } from "../../../format/v2/live.js";
import type { Root } from "../../../format/v2/root.js";
import { isRun } from "../../../format/v2/section.js";
import { MB, sizeOf } from "../../../limits.js";
import { commit } from "../commit.js";
import type { History } from "../history.js";
import { type Cleanup, checkWritable, ELSEWHERE, type Plan, prepare, vaultFull } from "../plan.js";
import type { Session } from "../session.js";
import { collect, collectEverything, planCollection, unusedFiles } from "./collect.js";
import { type Rewriting, type RewrittenChain, rewriteChains, withChains } from "./rewrite.js";

/** Once so much waits to be written, it is committed, and the rest is left for another round. */
const ROUND_BYTES = 48 * MB;

export interface Erasure extends Pick<Rewriting, "revise"> {
  /** The snapshots to remove. Asked again on each newer root, until one commit has removed them. */
  choose?(history: History): Promise<number[]>;
  /** What else changes in the root, once the newest snapshot is revised. The same object, if nothing does. */
  amend?(root: Root): Root;
}

interface Round {
  removed: number;
  revised: number;
  finished: boolean;
}

/**
 * Removes or revises snapshots, and then every byte that only they held. With too little room, or too much to
 * hold, it goes a chain at a time. All that is left to do shows in the root and the listing, so after any failure a
 * second run finishes.
 */
export async function erase(session: Session, erasure: Erasure): Promise<{ removed: number; revised: number }> {
  const total = { removed: 0, revised: 0 };
  let { choose } = erasure;
  try {
    for (let finished = false; !finished; choose = undefined) {
      const round = await commit(session, (history) => planRound(session, history, { ...erasure, choose }));
      total.removed += round.removed;
      total.revised += round.revised;
      finished = round.finished;
      await (finished ? collectEverything(session) : collect(session));
    }
    return total;
  } catch (error) {
    const failure = asColonyMemoryError(error);
    const changed = total.removed + total.revised;
    if (changed === 0) throw failure;
    throw failure.retold(
      `${changed} snapshots are done, but old bytes remain; run this again to finish. ${failure.message}`,
    );
  }
}

async function planRound(
  session: Session,
  history: History,
  { choose, revise, amend }: Erasure,
): Promise<Plan<Round> | Cleanup> {
  checkWritable(history);
  const dropped = (await choose?.(history)) ?? [];
  const kept: Root = { ...without(history.root, dropped), aside: [], incomplete: false };
  const { chains, areAll } = await oneRoundOf(
    rewriteChains(history, kept, { revise, newestFirst: amend !== undefined }),
  );
  const root = amend?.(kept) ?? kept;
  const { pending } = unusedFiles(history);
  const marks =
    dropped.length > 0 || (chains.length === 0 && root !== kept) || pending.length > 0 || history.root.aside.length > 0;
  if (!marks && chains.length === 0) return { result: { removed: 0, revised: 0, finished: true } };

  const free = await session.freeBytes();
  let least = Infinity;
  const singly = chains.length > 1 ? chains.map((chain) => [chain]) : [];
  for (const chosen of [chains, ...singly, ...(marks ? [[]] : [])]) {
    const leavesNewest = chains.some(
      (chain) => chain.before.at(-1) === kept.sections.at(-1) && !chosen.includes(chain),
    );
    const prepared = await prepare(history, withChains(leavesNewest ? kept : root, chosen));
    const revised = chosen.reduce((total, chain) => total + chain.revised, 0);
    const result = { removed: dropped.length, revised, finished: areAll && chosen.length === chains.length };
    if (prepared.needed <= free) return { prepared, result };
    least = Math.min(least, prepared.needed);
  }
  const cleanup = planCollection(history);
  if (cleanup) return cleanup;
  throw vaultFull(history.label, least, free, `erasing writes a new base before the old one goes, so ${ELSEWHERE}`);
}

async function oneRoundOf(
  rewritten: AsyncIterable<RewrittenChain>,
): Promise<{ chains: RewrittenChain[]; areAll: boolean }> {
  const chains: RewrittenChain[] = [];
  let bytes = 0;
  for await (const chain of rewritten) {
    chains.push(chain);
    // New records are cut from the old ones, and so keep all of those in memory.
    bytes += chain.after.every(isRun) ? 0 : sizeOf(chain.before);
    if (bytes > ROUND_BYTES) return { chains, areAll: false };
  }
  return { chains, areAll: true };
}

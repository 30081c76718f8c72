import type { Content } from "../../../format/attributes.js";
import { liveIn } from "../../../format/v2/live.js";
import type { Description, StoredRecord } from "../../../format/v2/record.js";
import { Replay } from "../../../format/v2/replay.js";
import type { Root } from "../../../format/v2/root.js";
import { chainsOf, isRun, loose, recordCount, type Section } from "../../../format/v2/section.js";
import { type History, type Step, verifiedContent } from "../history.js";

export interface Revision {
  description: Description;
  content: Content;
}

export interface Rewriting {
  revise?: (step: Step) => Promise<Revision | undefined>;
  /** Write every pack anew, as for other recipients. */
  repack?: boolean;
  newestFirst?: boolean;
}

export interface RewrittenChain {
  before: Section[];
  after: Section[];
  revised: number;
}

/** Whether a chain still holds bytes of snapshots that are gone. */
export function holdsDead(root: Root, chain: readonly Section[]): boolean {
  return liveIn(root, chain) < recordCount(chain);
}

/** The chains of `root` that must change to hold only live snapshots, as revised. */
export async function* rewriteChains(history: History, root: Root, how: Rewriting): AsyncGenerator<RewrittenChain> {
  const chains = chainsOf(root.sections).filter((chain) => how.revise || how.repack || holdsDead(root, chain));
  if (how.newestFirst) chains.reverse();
  await history.fetch(chains.flat());
  for (const chain of chains) {
    const result = await rewriteChain(history, root, chain, how);
    if (how.repack || result.revised > 0 || holdsDead(root, chain)) yield result;
  }
}

export function withChains(root: Root, rewritten: readonly RewrittenChain[]): Root {
  const replacement = (chain: Section[]): Section[] =>
    rewritten.find(({ before }) => before[0] === chain[0])?.after ?? chain;
  return { ...root, sections: chainsOf(root.sections).flatMap(replacement) };
}

/** Keeps every run whose records need no change, which is most of them. */
export async function rewriteChain(
  history: History,
  root: Root,
  chain: Section[],
  how: Rewriting = {},
): Promise<RewrittenChain> {
  const live = new Map(root.live.map((seq, index) => [seq, index + 1]));
  const [source, target] = [new Replay(), new Replay()];
  const after: Section[] = [];
  let open: StoredRecord[] = [];
  let revised = 0;
  let started = false;
  // Whether both replays held the same documents before this record, so that its changes still apply.
  let inStep = true;
  for (const section of chain) {
    const records = await history.records(section);
    const kept: StoredRecord[] = [];
    for (const record of records) {
      source.apply(record);
      if (!live.has(record.seq)) {
        inStep = false;
        continue;
      }
      history.repository.progress(`Rewriting snapshot ${live.get(record.seq)} of ${live.size}`);
      const revision = await how.revise?.({ record, replay: source });
      if (revision) revised++;
      if (inStep && !revision) {
        target.apply(record);
        kept.push(record);
      } else {
        const content = revision?.content ?? verifiedContent({ record, replay: source });
        kept.push(target.extend(record.seq, revision?.description ?? record.description, content, !started));
      }
      inStep = !revision;
      started = true;
    }
    if (!how.repack && isRun(section) && records.every((record, index) => record === kept[index])) {
      after.push(...loose(open), section);
      open = [];
    } else {
      open.push(...kept);
    }
  }
  return { before: chain, after: [...after, ...loose(open)], revised };
}

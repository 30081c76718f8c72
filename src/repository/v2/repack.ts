import type { Content } from "../../format/attributes.js";
import { readersTag } from "../../format/v2/files.js";
import { describe } from "../../format/v2/record.js";
import { isRun } from "../../format/v2/section.js";
import { Spool } from "../local/spool.js";
import { commit } from "./commit.js";
import { collectEverything, planCollection, unusedFiles } from "./garbage/collect.js";
import { type Revision, type RewrittenChain, rewriteChains, withChains } from "./garbage/rewrite.js";
import { contentOf, type History, type Step, verifiedContent } from "./history.js";
import { packAhead, prepare, vaultFull } from "./plan.js";
import type { Session } from "./session.js";

/** Null if the label is not encrypted. */
export async function rekey(session: Session, change: (recipients: string[]) => string[]): Promise<number | null> {
  const { file, encrypted } = (await session.unchecked()).reading;
  if (!file || !encrypted) return null;
  const count = await repack(session, ({ root }) => change(root.recipients));
  await collectEverything(session);
  return count;
}

/**
 * Makes the whole history readable by exactly `recipientsFor(history)`, and signs what the user adopts.
 * One commit, so that no crash leaves a label that needs two secrets. Returns how many snapshots it rewrote.
 */
export function repack(session: Session, recipientsFor: (history: History) => string[] | undefined): Promise<number> {
  const { keys, warn, cacheDir } = session.repository;
  return commit<number>(session, async (history) => {
    const { reading } = history;
    if (!reading.file) return { result: 0 };
    const recipients = recipientsFor(history);
    const tag = readersTag(recipients);
    const stale =
      tag !== readersTag(reading.encrypted ? history.root.recipients : undefined) ||
      history.root.sections.some((section) => isRun(section) && section.readers !== tag);
    const revise = async (step: Step): Promise<Revision | undefined> => {
      const { description } = step.record;
      const claim = history.claim(description, () => step.replay.names());
      const signed = (content: Content): Revision => ({
        description: describe(description.meta, content, history.label, keys.signer),
        content,
      });
      const byRetiredKey = description.signature !== undefined && description.signature.key_id === keys.retiredDid;
      // Signed anew, so that a repair without the root, which lists the earlier signers, still trusts it.
      if (byRetiredKey && (await keys.isTrusted(claim))) return signed(contentOf(step));
      // Encrypting must not leave a history that the secret then refuses to restore.
      if (!session.adopting) return void (reading.encrypted || (await keys.check(claim, warn)));
      if (await keys.isTrusted(claim)) return undefined;
      return signed(verifiedContent(step));
    };
    const root = { ...history.root, ...(stale && { aside: [], incomplete: false }) };
    const chains: RewrittenChain[] = [];
    const spool = new Spool(cacheDir);
    if (stale || session.adopting) {
      for await (const chain of rewriteChains(history, root, { revise, repack: stale })) {
        // The last may end in a tail.
        if (chain.before.at(-1) !== root.sections.at(-1))
          chain.after = await packAhead(history, chain.after, recipients ?? [], spool);
        chains.push(chain);
      }
    }
    // Packs that a crash left for the next generation may be under the old key, and only a commit settles them.
    const unsettled = unusedFiles(history).pending.length > 0;
    if (!stale && chains.length === 0 && !unsettled && (reading.trusted === true || !session.adopting))
      return { result: 0 };
    const free = await session.freeBytes();
    const prepared = await prepare(history, withChains(root, chains), { recipients, spool });
    const result = stale ? root.live.length : chains.reduce((total, chain) => total + chain.revised, 0);
    if (prepared.needed <= free) return { prepared, result };
    const cleanup = planCollection(history);
    if (cleanup) return cleanup;
    throw vaultFull(
      history.label,
      prepared.needed,
      free,
      `the new copy is written before the old one goes, so prune${reading.encrypted ? "" : ", with the secret unset"}`,
    );
  });
}

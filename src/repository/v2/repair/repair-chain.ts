import { quote } from "../../../errors.js";
import { without } from "../../../format/v2/live.js";
import { parseV2Name } from "../../../format/v2/names.js";
import { emptyRoot, type Root } from "../../../format/v2/root.js";
import { isRun, type Loose, packsOf, type Section } from "../../../format/v2/section.js";
import { Appender } from "../appender.js";
import { commit } from "../commit.js";
import { collect, unusedFiles } from "../garbage/collect.js";
import { withChains } from "../garbage/rewrite.js";
import type { History } from "../history.js";
import { checkWritable, prepare } from "../prepare.js";
import { vaultFull } from "../quota/cleanups.js";
import type { Session } from "../session.js";
import { readPacks } from "./read-packs.js";
import {
  type Account,
  appendTrusted,
  idOf,
  inOrder,
  reassemble,
  tailOf,
  withDocuments,
  withoutPruned,
} from "./reassemble.js";

// Repairs under a sound root, which is kept: they are ordinary commits.

/** Writes a damaged chain anew from what the vault and the cache still hold. `first` is the seq of its base. */
export async function mendChain(session: Session, first: number): Promise<Account> {
  return mend(session, async (history) => {
    const { root } = history;
    const chain = history.chains.find(([section]) => section?.first === first);
    if (!chain) return undefined;
    const names = packsOf(chain).map(({ name }) => name);
    const { found } = await readPacks(session, names);
    const tail = chain === history.chains.at(-1) ? [tailOf(root)] : [];
    const { saved, unproven } = reassemble([...found, ...tail], session.repository.progress);
    const wanted = new Set(root.live.filter((seq) => holds(chain, seq)));
    const appender = new Appender(history, undefined, emptyRoot(root.label, root.epoch));
    for (const [{ record }, content] of withDocuments(inOrder(saved))) {
      if (wanted.delete(record.seq)) appender.add(record.description, content, "auto", record.seq);
    }
    const { sections, live } = appender.root;
    const next = without(withChains(root, [{ before: chain, after: sections, revised: 0 }]), [...wanted]);
    const repaired = [`A damaged chain was written anew, with ${live.length} snapshots.`];
    if (wanted.size === 0) return { root: next, repaired, lost: [] };
    const some = unproven.length > 0 ? `, among them ${unproven.slice(0, 3).map(quote).join(", ")}` : "";
    const lost = `${wanted.size} snapshots could not be saved${some}. What is left of them is set aside until the next prune; a repair on a machine that has the packs cached can still bring them back.`;
    // The tail is about to be overwritten, so it goes into a pack of its own.
    const setAside = chain.flatMap((section) => (isRun(section) ? [] : [section]));
    return { root: { ...next, aside: [...root.aside, ...names], incomplete: true }, repaired, lost: [lost], setAside };
  });
}

/** Takes in what the root lacks from stray packs, from those that a repair set aside, and from a stranded cache. */
export async function reviveStrays(session: Session): Promise<Account> {
  const stranded = (await session.cachedRoot(session.cache.stranded))?.root;
  const account = await mend(session, async (history) => {
    const { root } = history;
    const foreign = unusedFiles(history).foreign.map(({ name }) => name);
    const cached = packsOf(stranded?.sections ?? []).map(({ name }) => name);
    const { found, whole } = await readPacks(session, [...new Set([...foreign, ...root.aside, ...cached])]);
    const { saved, unproven } = reassemble(
      [...found, ...(stranded ? [tailOf(stranded)] : [])],
      session.repository.progress,
    );
    const records = (await history.recordsOf(root.sections)).filter(({ seq }) => history.live.has(seq));
    const present = new Set(records.map(({ description }) => description.meta.snapshot_id));
    const absent = withoutPruned(saved, stranded).wanted.filter((snapshot) => !present.has(idOf(snapshot)));
    const head = history.newest === undefined ? undefined : await history.at(history.newest);
    const appender = new Appender(history, head);
    const lost = [
      ...unproven.filter((id) => !present.has(id)).map((id) => `Snapshot ${quote(id)} could not be saved.`),
      ...(await appendTrusted(history, appender, absent)),
    ];
    const revived = appender.root.live.length - root.live.length;
    if (revived === 0 && foreign.length === 0) return undefined;
    // Between histories that never met, only the ids can tell which is the newest.
    const headId = head?.record.description.meta.snapshot_id ?? "";
    if (head && revived > 0 && absent.every((snapshot) => idOf(snapshot) < headId)) appender.moveToEnd(head);
    const epochs = foreign
      .map(parseV2Name)
      .flatMap((pack) => (pack?.kind === "pack" && pack.epoch !== root.epoch ? [pack.epoch] : []));
    const replaces = [...new Set([...root.replaces, ...epochs])];
    const next = {
      ...appender.root,
      replaces,
      aside: [...root.aside, ...foreign],
      incomplete: !whole || lost.length > 0,
    };
    return { root: next, repaired: [`${revived} stray snapshots were taken in. Pruned ones may be among them.`], lost };
  });
  if (account.lost.length === 0) session.cache.stranded.clear();
  return account;
}

function holds(chain: Section[], seq: number): boolean {
  return chain.some(({ first, last }) => first <= seq && seq <= last);
}

type Mended = Account & { root: Root; setAside?: Loose[] };

async function mend(session: Session, plan: (history: History) => Promise<Mended | undefined>): Promise<Account> {
  const { vault } = session.repository;
  const account = await commit<Account>(session, async (history) => {
    checkWritable(history);
    const mended = await plan(history);
    if (!mended) return { result: { repaired: [], lost: [] } };
    const { repaired, lost, setAside } = mended;
    const prepared = await prepare(history, mended.root, { setAside });
    const room = await session.freeBytes();
    if (prepared.needed > room)
      throw vaultFull(history.label, prepared.needed, room, `delete other files in ${vault.location}`);
    return { prepared, result: { repaired, lost } };
  });
  await collect(session);
  return account;
}

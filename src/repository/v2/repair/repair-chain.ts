// Repairs under a sound root, which is kept: they are ordinary commits.
import { quote } from "../../../errors.js";
import { without } from "../../../format/v2/live.js";
import { emptyRoot, type Root } from "../../../format/v2/root.js";
import { isRun, type Loose, packsOf } from "../../../format/v2/section.js";
import type { Spool } from "../../local/spool.js";
import { Appender } from "../appender.js";
import { commit } from "../commit.js";
import { collect } from "../garbage/collect.js";
import { withChains } from "../garbage/rewrite.js";
import type { History } from "../history.js";
import { checkWritable, prepare, vaultFull } from "../plan.js";
import type { Session } from "../session.js";
import { FoundReader, tailOf } from "./found.js";
import { readPacks } from "./read-packs.js";
import { type Account, inOrder, reassemble } from "./reassemble.js";

export interface Repair extends Account {
  root: Root;
  setAside?: Loose[];
  /** Holds the packs of the new runs in `root`. */
  spool?: Spool;
}

/** Writes a damaged chain anew from what the vault and the cache still hold. `first` is the seq of its base. */
export async function planChainRepair(session: Session, history: History, first: number): Promise<Repair | undefined> {
  const { root } = history;
  const chain = history.chains.find(([section]) => section?.first === first);
  if (!chain) return undefined;
  const names = packsOf(chain).map(({ name }) => name);
  const { found } = await readPacks(session, names, history.reading.listing);
  const tail = chain === history.chains.at(-1) ? [tailOf(root)] : [];
  const { saved, unproven } = await reassemble([...found, ...tail], session.repository.progress);
  const wanted = new Set(root.live.filter((seq) => chain.some((one) => one.first <= seq && seq <= one.last)));
  const appender = new Appender(history, undefined, emptyRoot(root.label, root.epoch));
  const reader = new FoundReader();
  for (const snapshot of inOrder(saved)) {
    const { seq, description } = snapshot;
    if (wanted.delete(seq)) appender.add(description, (await reader.at(snapshot)).content(description), "auto", seq);
  }
  const { sections, live } = appender.root;
  const next = without(withChains(root, [{ before: chain, after: sections, revised: 0 }]), [...wanted]);
  const repaired = [`A damaged chain was written anew, with ${live.length} snapshots.`];
  if (wanted.size === 0) return { root: next, repaired, lost: [] };
  const some = unproven.length > 0 ? `, among them ${unproven.slice(0, 3).map(quote).join(", ")}` : "";
  const lost =
    `${wanted.size} snapshots could not be saved${some}. What is left of them is set aside until the next prune; ` +
    "a repair on a machine that has the packs cached can still bring them back.";
  // The tail is about to be overwritten, so it goes into a pack of its own.
  const setAside = chain.flatMap((section) => (isRun(section) ? [] : [section]));
  return { root: { ...next, aside: [...root.aside, ...names], incomplete: true }, repaired, lost: [lost], setAside };
}

export async function commitRepair(
  session: Session,
  planner: (history: History) => Promise<Repair | undefined>,
): Promise<Account> {
  const { vault } = session.repository;
  const account = await commit<Account>(session, async (history) => {
    const repair = await planner(history);
    if (!repair) return { result: { repaired: [], lost: [] } };
    checkWritable(history);
    const { root, setAside, spool, ...result } = repair;
    const prepared = await prepare(history, root, { setAside, spool });
    const free = await session.freeBytes();
    if (prepared.needed <= free) return { prepared, result };
    throw vaultFull(history.label, prepared.needed, free, `delete other files in ${vault.location}`);
  });
  await collect(session);
  return account;
}

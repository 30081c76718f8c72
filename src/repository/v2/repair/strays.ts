// History that lies outside the root: in foreign packs, in what a repair set aside, in the copies of a root that a
// file syncer leaves, and in a cache that the vault has fallen behind.
import { quote } from "../../../errors.js";
import type { Pin } from "../../../format/pins.js";
import { parsePackName, parseV2Name } from "../../../format/v2/names.js";
import type { Root } from "../../../format/v2/root.js";
import { packsOf } from "../../../format/v2/section.js";
import { sizeOf } from "../../../limits.js";
import { inBatches } from "../../../local/waiting.js";
import type { ListedFile } from "../../../vault/port.js";
import { Spool } from "../../local/spool.js";
import { commitAt } from "../../local/vault-notes.js";
import { FILES_AT_ONCE } from "../../store.js";
import { Appender } from "../appender.js";
import { unusedFiles } from "../garbage/collect.js";
import { HELD_BYTES } from "../held-runs.js";
import type { History } from "../history.js";
import type { Session } from "../session.js";
import { type Found, foundOf, type Saved, tailOf } from "./found.js";
import { readPacks, readRootCopies } from "./read-packs.js";
import { appendTrusted, idOf, liveUnder, reassemble, withoutPruned } from "./reassemble.js";
import type { Repair } from "./repair-chain.js";

export interface Strays {
  /** The snapshots that the root lacks, in order. */
  absent: Saved[];
  /** The ids of those that it lacks and that are damaged. */
  unproven: string[];
  /** The other roots that were found. */
  roots: Root[];
  pins: ReadonlyMap<string, Pin | undefined>;
  /** Every pack could be read. */
  whole: boolean;
  /** Copies that are no trusted root of this label. */
  unreadable: ListedFile[];
}

export function mayHaveStrays(session: Session, history: History): boolean {
  const { foreign, copies, pending } = unusedFiles(history);
  return foreign.length + copies.length + pending.length > 0 || session.cache.stranded.root() !== undefined;
}

/** `aside` looks in what an earlier repair set aside too. */
export async function findStrays(session: Session, history: History, { aside = false } = {}): Promise<Strays> {
  const { root, reading } = history;
  const { foreign, pending, copies } = unusedFiles(history);
  const rootCopies = await readRootCopies(session, copies);
  const others = [await session.cachedRoot(session.cache.stranded), ...rootCopies.values()];
  const roots = others.flatMap((other) => (other && !isAncestor(other.root, root) ? [other.root] : []));
  const renamed = copies.flatMap(({ name }) => {
    const copy = parseV2Name(name);
    const pack = copy?.kind === "copy" && parsePackName(copy.of);
    return pack && (pack.epoch !== root.epoch || pack.generation > root.generation) ? [copy.of] : [];
  });
  const listed = [...foreign, ...pending, ...roots.flatMap(({ sections }) => packsOf(sections))];
  const names = new Set([...listed.map(({ name }) => name), ...renamed, ...(aside ? root.aside : [])]);
  const { found, whole } = await readPacks(session, [...names], reading.listing);
  // Stray changes may build on the root's own records. Those that are no longer live were removed on purpose.
  const own = await ownRuns(history);
  const present = new Set(own.flatMap(({ headers }) => headers.map(idOf)));
  const sameEpoch = [...names].some((name) => parsePackName(name)?.epoch === root.epoch);
  const candidates = [...(sameEpoch ? own : []), ...found, ...roots.map(tailOf)];
  const { saved, unproven } = await reassemble(candidates, session.repository.progress);
  return {
    absent: withoutPruned(saved, roots).filter((snapshot) => !present.has(idOf(snapshot))),
    unproven: foreign.length + roots.length > 0 || aside ? unproven.filter((id) => !present.has(id)) : [],
    roots,
    pins: liveUnder(saved, roots),
    whole,
    unreadable: [...rootCopies].flatMap(([file, copy]) => (copy ? [] : [file])),
  };
}

async function ownRuns(history: History): Promise<Found[]> {
  const { sections, epoch } = history.root;
  const own: Found[] = [];
  // Not by `history.fetch`, which trims the cache: that may hold the only copy of a stray.
  await inBatches(
    [...sections.entries()],
    sizeOf(sections) > HELD_BYTES ? 1 : FILES_AT_ONCE,
    async ([index, section]) => {
      own[index] = foundOf(await history.records(section), { epoch, generation: 0 }, () => history.records(section));
    },
  );
  return own;
}

/** All that it holds is in `root` too, or was removed on purpose. */
function isAncestor(other: Root, root: Root): boolean {
  return other.epoch === root.epoch && commitAt(root, other.generation) === (other.commits.at(-1) ?? "");
}

export async function planTakingIn(history: History, strays: Strays): Promise<Repair | undefined> {
  const { root } = history;
  const { absent, unproven, roots, whole } = strays;
  const foreign = unusedFiles(history).foreign.map(({ name }) => name);
  const head = history.newest === undefined ? undefined : await history.at(history.newest);
  const appender = new Appender(history, head);
  const spool = new Spool(history.repository.cacheDir);
  const lost = [
    ...unproven.map((id) => `Snapshot ${quote(id)} could not be saved.`),
    ...(await appendTrusted(history, appender, absent, strays.pins, spool)),
  ];
  const revived = appender.root.live.length - root.live.length;
  if (revived === 0 && foreign.length === 0 && roots.length === 0) return undefined;
  // Between histories that never met, only the ids can tell which is the newest.
  const headId = head?.record.description.meta.snapshot_id ?? "";
  if (head && revived > 0 && absent.every((snapshot) => idOf(snapshot) < headId)) appender.moveToEnd(head);
  const epochs = foreign.flatMap((name) => parsePackName(name)?.epoch ?? []).filter((epoch) => epoch !== root.epoch);
  const next = {
    ...appender.root,
    replaces: [...new Set([...root.replaces, ...epochs])],
    aside: [...root.aside, ...foreign],
    incomplete: !whole || lost.length > 0,
  };
  return {
    root: next,
    spool,
    repaired: [`${revived} stray snapshots were taken in. Pruned ones may be among them.`],
    lost,
  };
}

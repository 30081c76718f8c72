import { sha256Hex } from "../../crypto/hash.js";
import { ColonyMemoryError, quote } from "../../errors.js";
import { parsePackName, parseV2Name, rootName } from "../../format/v2/names.js";
import { packsOf } from "../../format/v2/section.js";
import type { ListedFile, StoredFile } from "../../vault/port.js";
import { commitAt } from "../local/vault-notes.js";
import { unusedFiles } from "../v2/garbage/collect.js";
import { History } from "../v2/history.js";
import { Session } from "../v2/session.js";
import type { Entry } from "./ledger.js";
import { lackedBy, type Plan, type Side, type Source, wouldLose } from "./plan.js";

const OWN_HISTORY = "holds history of it that the source lacks";

export async function planFormat2(source: Source, target: Side, noted: Entry): Promise<Plan> {
  const { root, history, label } = source;
  if (!root || !history) {
    if (target.listing.some(({ name }) => parseV2Name(name)) || target.root) throw wouldLose(target, OWN_HISTORY);
    return { stages: [], replacements: [], removals: [] };
  }
  const same = root.content === target.root?.content;
  const replacements = same ? [] : [{ name: rootName(label), content: root.content, old: target.root }];
  if (history instanceof ColonyMemoryError) {
    if (target.root && !same) {
      const reason = "Without its secret, nothing shows that the copy holds no history of its own.";
      throw history.retold(`The copy of ${quote(label)} differs, and was left alone. ${reason} ${history.message}`);
    }
    const packs = packsIn(source.listing);
    if (!target.root && lackedBy(source, packsIn(target.listing)).length > 0) throw wouldLose(target, OWN_HISTORY);
    return { stages: [lackedBy(target, packs)], replacements, removals: [] };
  }

  const after = new History(target.repository, { ...history.reading, listing: target.listing });
  const { garbage, replaced, pending, foreign } = unusedFiles(after);
  // Packs without a root are an interrupted copy's, or all that is left of a history.
  if (!target.root && replaced.length + pending.length + foreign.length > 0) throw wouldLose(target, OWN_HISTORY);
  const oldEpoch = target.root && !same ? await checkSuperseded(history, target, target.root, noted) : undefined;
  const aside = source.listing.filter(({ name }) => history.root.aside.includes(name));
  const superseded = packsIn(foreign).filter(({ epoch }) => epoch === oldEpoch);
  const stale = [...garbage, ...replaced, ...superseded].filter(({ name }) => !history.root.aside.includes(name));
  return {
    stages: [lackedBy(target, [...packsOf(history.root.sections), ...aside])],
    replacements,
    removals: stale.map(({ name }) => name),
  };
}

export function rootEntry({ root, history }: Source): Entry["root"] {
  if (!root || !(history instanceof History)) return undefined;
  return { sha256: sha256Hex(root.content), ...placeOf(history) };
}

function placeOf({ root: { epoch, generation, commits } }: History): {
  epoch: string;
  generation: number;
  commit?: string;
} {
  return { epoch, generation, commit: commits.at(-1) };
}

/** Throws unless the source's root may replace the target's. Returns the epoch of the target's. */
async function checkSuperseded(source: History, target: Side, file: StoredFile, noted: Entry): Promise<string> {
  const { repository, label, listing } = target;
  const { claim, trusted } = source.reading;
  // Anyone who can write to the source could forge a successor.
  if (trusted !== true && repository.keys.enforced) await repository.keys.check(claim, repository.warn);
  const read = async (): Promise<History> => {
    const reading = await new Session(repository, label).decode(file, listing).catch((error: unknown) => {
      if (!(error instanceof ColonyMemoryError)) throw error;
      throw error.retold(
        `The copy in ${repository.vault.location} cannot be read, and was left alone. ${error.message}`,
      );
    });
    return new History(repository, reading);
  };
  const untouched = noted.root?.sha256 === sha256Hex(file.content) ? noted.root : undefined;
  const { epoch, generation, commit } = untouched ?? placeOf(await read());

  if (epoch === source.root.epoch) {
    if (generation > source.root.generation) throw wouldLose(target, "holds a newer state of it");
    const sourceCommit = commitAt(source.root, generation);
    if (sourceCommit !== undefined && sourceCommit !== commit) throw wouldLose(target, OWN_HISTORY);
    // A root lists only its last commits. Past those, our own copy counts as an ancestor.
    if (sourceCommit !== undefined || untouched) return epoch;
  }
  const copy = await read();
  if (copy.root.replaces.includes(source.root.epoch)) throw wouldLose(target, "holds a repaired state of it");
  const [ours, theirs] = await Promise.all([liveIds(source), liveIds(copy)]);
  // Within an epoch, the copy's newest snapshot shows where it came from. A repair may have lost any of them.
  const needed = epoch === source.root.epoch ? [...theirs].slice(-1) : [...theirs];
  if (!needed.every((id) => ours.has(id))) throw wouldLose(target, OWN_HISTORY);
  return epoch;
}

/** Oldest first. */
async function liveIds(history: History): Promise<Set<string>> {
  const metas = [...(await history.metasOf(history.root.sections))];
  return new Set(metas.filter(([seq]) => history.live.has(seq)).map(([, meta]) => meta.snapshot_id));
}

function packsIn(listing: ListedFile[]): (ListedFile & { epoch: string })[] {
  return listing.flatMap((file) => {
    const pack = parsePackName(file.name);
    return pack ? [{ ...file, epoch: pack.epoch }] : [];
  });
}

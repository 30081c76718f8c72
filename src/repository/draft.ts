import { ColonyMemoryError, invalidArguments, quote } from "../errors.js";
import { type Content, sameAttributes, withSteadyTimes } from "../format/attributes.js";
import { type Digest, digestOf } from "../format/canonical.js";
import {
  type Changes,
  changedNames,
  changesBetween,
  checkDocuments,
  documentsOf,
  textsOf,
} from "../format/documents.js";
import type { Pin } from "../format/pins.js";
import type { Keys } from "./keys.js";
import type { BackupRequest, Snapshot } from "./store.js";
import { findLoss, type Loss } from "./wipe-guard.js";

/** What a backup would store on top of the newest snapshot. Made again whenever another writer gets in first. */
export interface Draft extends Content {
  digest: Digest;
  changes: Changes;
  /** The newest snapshot, if nothing is to be written because that one will do. */
  same: Snapshot | undefined;
  loss: Loss | undefined;
  /** What to pin the snapshot before it with. */
  pin: Pin | undefined;
}

/** The newest snapshot, or the reason why it cannot be built on. */
export interface Newest {
  id: string;
  snapshot: Snapshot | ColonyMemoryError;
}

export function draftBackup(request: BackupRequest, newest: Newest | undefined, keys: Keys): Draft {
  const { expectLatest } = request;
  if (expectLatest !== undefined && expectLatest !== (newest?.id ?? null)) {
    const expected = expectLatest === null ? "none" : quote(expectLatest);
    const problem = `expect_latest expects ${expected}, but the newest snapshot is ${newest?.id ?? "none"}.`;
    throw new ColonyMemoryError(
      "CONFLICT",
      `${problem} Nothing was stored. Restore it, redo your change, and try again.`,
    );
  }
  if (newest?.snapshot instanceof ColonyMemoryError && request.merge) throw newest.snapshot;
  const previous = newest?.snapshot instanceof ColonyMemoryError ? undefined : newest?.snapshot;
  const before: Content = previous ?? { documents: new Map() };
  const after = request.merge ? merged(before, request) : withUnread(before, request);
  const { documents } = after;
  const changes = changesBetween(before.documents, documents);
  const identical =
    changedNames(changes).length === 0 && (!after.attributes || sameAttributes(before.attributes, after.attributes));
  const signedAlike = previous?.info.issuer === (keys.signer?.did ?? null);
  const same = request.skipUnchanged && identical && signedAlike && !request.earlier?.length ? previous : undefined;
  const loss = request.wipeGuard === false ? undefined : findLoss(before.documents, documents, changes);
  const asked = request.pinNewest;
  const kind = request.keepPin ? "user" : (loss?.kind ?? "document");
  return {
    documents,
    attributes: withSteadyTimes(before, after),
    digest: same?.info ?? digestOf(documents),
    changes,
    same,
    loss,
    pin: asked ? { kind, reason: asked } : loss,
  };
}

function withUnread(before: Content, { documents, attributes, unread }: BackupRequest): Content {
  const carried = <T>(
    old: ReadonlyMap<string, T> | undefined,
    given: ReadonlyMap<string, T>,
  ): ReadonlyMap<string, T> => {
    const kept: [string, T][] = [];
    old?.forEach((value, name) => {
      if (!given.has(name) && unread?.(name)) kept.push([name, value]);
    });
    return kept.length > 0 ? new Map([...given, ...kept]) : given;
  };
  const all = documentsOf(carried(textsOf(before.documents), textsOf(documents)));
  if (all.size > documents.size) checkDocuments(all);
  return { documents: all, attributes: attributes && carried(before.attributes, attributes) };
}

function merged(before: Content, { documents, attributes, removals = [] }: BackupRequest): Content {
  const [old, given] = [textsOf(before.documents), textsOf(documents)];
  const result = new Map([...old, ...given]);
  for (const name of removals) result.delete(name);
  if (result.size === 0) {
    throw invalidArguments("documents would leave the memory empty. A snapshot needs one document.");
  }
  checkDocuments(documentsOf(result));
  const kept = new Map(before.attributes);
  for (const [name, text] of given) {
    // New text keeps a file's mode, but it is no longer a link's copy, nor of that time.
    if (kept.has(name) && !text.equals(old.get(name))) kept.set(name, { mode: kept.get(name)?.mode });
  }
  for (const name of removals) kept.delete(name);
  const all = new Map([...kept, ...(attributes ?? [])]);
  return { documents: documentsOf(result), attributes: all.size > 0 ? all : undefined };
}

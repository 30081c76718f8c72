// The vault's half of a sync: where the label stands, and one commit that stores a plan.
import { hasCode, quote, quoteSome, type Warn } from "../errors.js";
import type { Attributes, FileAttributes } from "../format/attributes.js";
import { checkDocuments, textsOf } from "../format/documents.js";
import type { LabelStore } from "../repository/label.js";
import type { EarlierVersion, Head, Position } from "../repository/store.js";
import { filesOf, modeFor, NO_FILES, namesIn, overlaid, without } from "./files.js";
import type { Folder } from "./folder.js";
import type { NewSnapshot, Plan, Vaulted } from "./plan.js";
import { purgedCopies } from "./purges.js";
import { newState, type State } from "./state.js";
import type { Circumstances } from "./waiting.js";

export interface Committed {
  position: Position | null;
  /** Those of the plan's snapshots that were stored. */
  stored: (NewSnapshot & { id: string })[];
}

export async function vaultedAt(head: Head, store: LabelStore, state: State, folder: Folder): Promise<Vaulted> {
  const theirs = head.snapshot ? filesOf(head.snapshot) : NO_FILES;
  const { position, behind } = state;
  const hasMoved = position !== null && position.sha256 !== head.position?.sha256;
  const onlyHere = without(folder.memory, namesIn(theirs));
  const seenPurges = head.purges.filter(({ id }) => state.purges.includes(id));
  return {
    theirs,
    descends: head.snapshot !== null && (!hasMoved || (await store.follows(position))),
    hasBase: (!hasMoved || (await store.has(position.newest))) && (!behind || (await store.has(behind))),
    barred: purgedCopies(seenPurges, onlyHere.documents),
  };
}

/** A state from the snapshot that the folder last equalled, if the vault still has that. */
export async function stateAt(
  position: Position,
  store: LabelStore,
  head: Head,
  folder: Folder,
): Promise<State | undefined> {
  if (!(await store.has(position.newest))) return undefined;
  const stored = filesOf(await store.read(position.newest, { verify: true }));
  // What the folder lacks may never have been here.
  const base = overlaid(NO_FILES, namesIn(folder.memory), stored);
  const purges = head.purges.map(({ id }) => id);
  return { ...newState(base, position), purges: purges.slice(0, purges.indexOf(position.purge ?? "") + 1) };
}

interface Commit {
  store: LabelStore;
  head: Head;
  folder: Folder;
  circumstances: Circumstances;
  warn: Warn;
}

/** Versions from an outage are a bonus: they must not keep the present one out of a full vault. */
export async function commitPlan(plan: Plan, commit: Commit): Promise<Committed> {
  const { snapshots, state } = plan;
  if (snapshots.length === 0) return { position: commit.head.position, stored: [] };
  const essential = snapshots.filter(
    (snapshot) => snapshot.version === state.waiting.at(-1) || snapshot === snapshots.at(-1),
  );
  try {
    return await store(snapshots, plan, commit);
  } catch (error) {
    if (!hasCode(error, "QuotaExceeded") || essential.length === snapshots.length) throw error;
  }
  const committed = await store(essential, plan, commit);
  const count = snapshots.length - essential.length;
  const label = quote(commit.store.label);
  commit.warn("HISTORY_THINNED", `The vault has no room for ${count} versions of ${label} that had waited for it.`);
  return committed;
}

async function store(snapshots: NewSnapshot[], plan: Plan, commit: Commit): Promise<Committed> {
  const { state, conflicts, overrules } = plan;
  const earlier = snapshots.map((snapshot) => versionOf(snapshot, commit));
  const { documents, attributes, message, origin } = earlier.pop() ?? { documents: plan.merged.documents };
  const overruled = conflicts.filter(({ lost }) => lost === "theirs").map(({ name }) => name);
  const result = await commit.store.backup({
    documents,
    attributes,
    message,
    origin,
    earlier,
    mark: [state.writer, state.waiting.at(-1)?.token ?? ""],
    expectAt: commit.head.position,
    pinNewest: overrules ? pinReason(overruled) : undefined,
    retention: "automatic",
  });
  const ids = [...(result.earlier_ids ?? []), result.snapshot_id];
  return {
    position: result.position ?? null,
    stored: snapshots.map((snapshot, index) => ({ ...snapshot, id: ids[index] ?? result.snapshot_id })),
  };
}

function versionOf(snapshot: NewSnapshot, commit: Commit): EarlierVersion {
  const { files, version, keeps } = snapshot;
  const { at, origin, message } = version ?? commit.circumstances;
  checkDocuments(files.documents);
  return {
    documents: files.documents,
    attributes: attributesOf(snapshot, commit),
    origin,
    message: message ?? commit.circumstances.message,
    createdAt: new Date(at),
    ...(keeps && { side: true, pin: pinReason(keeps) }),
  };
}

function pinReason(names: string[]): string {
  return `It has a version that a merge replaced${names.length > 0 ? `, of ${quoteSome(names)}` : ""}.`;
}

/** Each file's are those of the side whose content it has. Folders, and links to them, stay as the vault has them. */
function attributesOf({ files }: NewSnapshot, { head, folder }: Commit): Attributes {
  const theirs = head.snapshot;
  const attributes = new Map([...(theirs?.attributes ?? [])].filter(([name]) => !theirs?.documents.has(name)));
  const stored = textsOf(theirs?.documents ?? new Map());
  for (const [name, text] of files.texts) {
    const [here, there] = [folder.attributes.get(name), theirs?.attributes?.get(name)];
    let file: FileAttributes | undefined = { ...(here ?? there), mtime: undefined };
    if (text.equals(stored.get(name))) file = there;
    else if (text.equals(folder.onDisk.texts.get(name))) file = here;
    attributes.set(name, { ...file, mode: modeFor(file?.mode, files.executable.has(name)) });
  }
  return attributes;
}

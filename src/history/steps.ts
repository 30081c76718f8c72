// A history as what each snapshot changed. Everything in this folder reads it forwards, holding one version at a time.
import { changesBetween, textsOf } from "../format/documents.js";
import { named, twinsOf } from "../format/twins.js";
import { type SnapshotStore, tooManyWriters, type Visit } from "../repository/store.js";
import { type Difference, joined } from "../repository/walk.js";
import { lineEdits, MAX_EDITS } from "../text/line-diff.js";
import { type Traced, withMoves } from "./moves.js";
import { comparable, type TextChange } from "./text-change.js";

export interface Step extends Visit {
  /** The id of the snapshot before. */
  parent: string | undefined;
  changes: TextChange[];
  /** For a snapshot that merges one machine's own versions: the changes since the last that all machines shared. */
  merged?: TextChange[];
}

/** What is left of a step once the walk has moved on. */
export type Version = Pick<Visit, "info" | "documents">;

type Progress = (step: string) => void;

export async function* stepsOf(walk: AsyncIterable<Visit>, progress?: Progress): AsyncGenerator<Step> {
  let parent: string | undefined;
  let aside: Difference | undefined;
  let count = 0;
  for await (const visit of walk) {
    progress?.(`Reading snapshot ${++count}`);
    const { snapshot_id, side } = visit.info;
    yield stepOf(visit, parent, side ? undefined : aside);
    parent = snapshot_id;
    aside = side && joined(aside, visit);
  }
}

/** The changes are worked out when they are asked for, as those of the first snapshot are the whole memory. */
function stepOf(visit: Visit, parent: string | undefined, aside: Difference | undefined): Step {
  let changes: TextChange[] | undefined;
  return {
    ...visit,
    parent,
    merged: aside && changesOf(joined(aside, visit)),
    get changes() {
      changes ??= changesOf(visit);
      return changes;
    },
  };
}

/** Shows `visit` each step of a label's history, up to the id `until` if given, and returns the last. */
export async function readHistory(
  store: SnapshotStore,
  { progress, until }: { progress: Progress; until?: string | undefined },
  visit: (step: Step) => void,
): Promise<Version> {
  let last: Version | undefined;
  for await (const step of stepsOf(store.walk(), progress)) {
    visit(step);
    last = { info: step.info, documents: step.documents };
    if (step.info.snapshot_id === until) return last;
  }
  return last && until === undefined ? last : passedOver(store, until);
}

/** Throws why a walk did not meet this snapshot: it is damaged, or there is none such. */
export async function passedOver(store: SnapshotStore, id: string | undefined): Promise<never> {
  await store.read(id, { verify: true });
  throw tooManyWriters(store.label);
}

/** A step as `Credits` takes it. */
export function traceOf({ info, changes, merged }: Step): { changes: Traced[]; side?: true; merged?: Traced[] } {
  return { changes: withMoves(changes), side: info.side, merged: merged && withMoves(merged) };
}

function changesOf(difference: Difference): TextChange[] {
  const [old, now] = [textsOf(difference.before), textsOf(difference.after)];
  let editsLeft = MAX_EDITS;
  const compare = (names: { from: string | null; to: string } | { from: string; to: null }): TextChange => {
    const { from, to } = names;
    const [before, after] = comparable(
      from === null ? undefined : old.get(from),
      to === null ? undefined : now.get(to),
    );
    const edits = lineEdits(before, after, editsLeft);
    editsLeft -= edits.length;
    return { ...names, before, after, edits };
  };
  const { added, modified, removed } = changesBetween(difference.before, difference.after);
  const [gone, fresh] = [new Set(removed), new Set(added)];
  const renamed: TextChange[] = [];
  const rename = (from: string | undefined, to: string): void => {
    if (from !== undefined && gone.delete(from) && fresh.delete(to)) renamed.push(compare({ from, to }));
  };
  const unpaired = (): TextChange[] => [
    ...[...fresh].map((to) => compare({ from: null, to })),
    ...[...gone].map((from) => compare({ from, to: null })),
  ];
  if (gone.size > 0 && fresh.size > 0) {
    for (const [to, from] of twinsOf(named(added, now), named(removed, old))) rename(from, to);
    for (const [from, to] of nearCopies(unpaired())) rename(from, to);
  }
  return [...modified.map((name) => compare({ from: name, to: name })), ...renamed, ...unpaired()];
}

/** A removed file and a new one that share most of their lines are one file, renamed and edited. */
function* nearCopies(changes: TextChange[]): Generator<[from: string, to: string]> {
  const sizes = new Map(changes.map(({ from, before }) => [from, before.countLines()]));
  for (const { to, after, moves } of withMoves(changes)) {
    const shared = new Map<string, number>();
    for (const { from, lines } of moves) shared.set(from, (shared.get(from) ?? 0) + lines);
    const size = after.countLines();
    for (const [from, lines] of shared) {
      if (to !== null && 2 * lines > Math.max(size, sizes.get(from) ?? 0)) yield [from, to];
    }
  }
}

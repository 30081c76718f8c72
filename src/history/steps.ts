// A history as what each snapshot changed. Everything in this folder reads it forwards, holding one version at a time.
import { changesBetween } from "../format/documents.js";
import { type SnapshotStore, tooManyWriters, type Visit } from "../repository/store.js";
import { type Difference, joined } from "../repository/walk.js";
import { readableText } from "../text/binary-form.js";
import { lineEdits } from "../text/line-diff.js";
import { countLines } from "../text/lines.js";
import type { TextChange } from "./change.js";
import { type Traced, withMoves } from "./moves.js";

export interface Step extends Visit {
  /** The id of the snapshot before. */
  parent: string | undefined;
  changes: TextChange[];
  /** For a snapshot that merges one machine's own versions: the changes since the last that all machines shared. */
  merged?: TextChange[];
}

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
): Promise<Step> {
  let last: Step | undefined;
  for await (const step of stepsOf(store.walk(), progress)) {
    visit(step);
    if (step.info.snapshot_id === until) return step;
    last = step;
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

/** A document's words and lines alone, so that saving it in another encoding or with other line ends changes nothing. */
export function plainText(document = ""): string {
  const text = readableText(document).replace(/^\ufeff/, "");
  return text === "" || text.endsWith("\n") ? text : `${text}\n`;
}

function changesOf({ before: old, after: now }: Difference): TextChange[] {
  const compare = (names: { from: string | null; to: string } | { from: string; to: null }): TextChange => {
    const before = plainText(names.from === null ? "" : old.get(names.from));
    const after = plainText(names.to === null ? "" : now.get(names.to));
    return { ...names, before, after, edits: lineEdits(before, after) };
  };
  const { added, modified, removed } = changesBetween(old, now);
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
    const byContent = new Map(removed.map((name) => [old.get(name), name]));
    for (const name of added) rename(byContent.get(now.get(name)), name);
    for (const [from, to] of nearCopies(unpaired())) rename(from, to);
  }
  return [...modified.map((name) => compare({ from: name, to: name })), ...renamed, ...unpaired()];
}

/** A removed file and a new one that share most of their lines are one file, renamed and edited. */
function* nearCopies(changes: TextChange[]): Generator<[from: string, to: string]> {
  const sizes = new Map(changes.map(({ from, before }) => [from, countLines(before)]));
  for (const { to, after, moves } of withMoves(changes)) {
    const shared = new Map<string, number>();
    for (const { from, lines } of moves) shared.set(from, (shared.get(from) ?? 0) + lines);
    const size = countLines(after);
    for (const [from, lines] of shared) {
      if (to !== null && 2 * lines > Math.max(size, sizes.get(from) ?? 0)) yield [from, to];
    }
  }
}

// A history as what each snapshot changed. Everything in this folder reads it forwards, holding two versions at a time.
import { changesBetween, type Documents } from "../format/documents.js";
import type { Snapshot } from "../repository/store.js";
import { readableText } from "../text/binary-form.js";
import { lineEdits } from "../text/line-diff.js";
import { countLines } from "../text/line-ids.js";
import type { TextChange } from "./change.js";
import { withMoves } from "./moves.js";

export interface Step extends Snapshot {
  previous: Snapshot | undefined;
  changes: TextChange[];
  /** For a snapshot that merges one machine's own versions: the changes since the last that all machines shared. */
  merged?: TextChange[];
}

export async function* stepsOf(walk: AsyncIterable<Snapshot>): AsyncGenerator<Step> {
  let previous: Snapshot | undefined;
  let shared: Documents = new Map();
  for await (const snapshot of walk) {
    const { info, documents } = snapshot;
    const changes = changesOf(previous?.documents ?? new Map(), documents);
    const merged = previous?.info.side && !info.side ? changesOf(shared, documents) : undefined;
    yield { ...snapshot, previous, changes, merged };
    previous = snapshot;
    if (!info.side) shared = documents;
  }
}

/** A document's words and lines alone, so that saving it in another encoding or with other line ends changes nothing. */
export function plainText(document = ""): string {
  const text = readableText(document).replace(/^\ufeff/, "");
  return text === "" || text.endsWith("\n") ? text : `${text}\n`;
}

function changesOf(old: Documents, now: Documents): TextChange[] {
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

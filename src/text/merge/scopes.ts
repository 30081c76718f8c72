// Equal lines that are not the same line: "Role: admin" under one side's "Alice", and under the other's "Bob".
// Until the merge is done each bears its side's name, after a line feed, so that both stay where they were written.
import { sha256Hex } from "../../crypto/hash.js";
import { type Change, FENCE, type Items, type Region, type Side, saysSomething } from "./regions.js";

const HEADING = /^#{1,6}(?=\s)/;
const BELOW_HEADINGS = 7;
/** No line starts so. */
const BLOCK = "\n";

export function toldApart(regions: Region[]): Region[] {
  const changes = regions.flatMap((region) => region.changes);
  const byOther = (pick: (change: Change) => Items): Record<Side, Set<string>> => {
    const by = (side: Side) => new Set(changes.filter((change) => change.side === side).flatMap(pick));
    return { ours: by("theirs"), theirs: by("ours") };
  };
  const othersUnits = byOther(unitsOf);
  const own = new Map(changes.map((change) => [change, inOwnScope(unitsOf(change), othersUnits[change.side])]));
  const othersOwn = byOther((change) => change.added.filter((_, at) => own.get(change)?.[at]));
  const marked = (change: Change): Change => {
    const { added, side } = change;
    const isTwin = (line: string, at: number) =>
      own.get(change)?.[at] && othersOwn[side].has(line) && saysSomething(line);
    return { ...change, added: added.map((line, at) => (isTwin(line, at) ? `${line}\n${side}` : line)) };
  };
  return regions.map((region) => ({ ...region, changes: region.changes.map(marked) }));
}

export function unmarked(line: string): string {
  return line.includes("\n") ? line.slice(0, line.indexOf("\n")) : line;
}

/** The added lines, with a hash of the whole block in the place of each line of code. */
function unitsOf({ added }: Change): Items {
  const units = [...added];
  let start: number | undefined;
  for (const [at, line] of added.entries()) {
    if (!FENCE.test(line)) continue;
    if (start !== undefined) units.fill(BLOCK + sha256Hex(added.slice(start, at).join("\n")), start + 1, at);
    start = start === undefined ? at : undefined;
  }
  return units;
}

/** Whether each line is in a block of code, or under a heading or a less indented line, that `others` lacks. */
function inOwnScope(units: Items, others: Set<string>): boolean[] {
  const above: { depth: number; isOwn: boolean }[] = [];
  return units.map((unit, at) => {
    if (!saysSomething(unit)) return false;
    const isCode = unit.startsWith(BLOCK);
    const depth = HEADING.exec(unit)?.[0].length ?? BELOW_HEADINGS + (isCode ? 0 : unit.search(/\S/));
    while ((above.at(-1)?.depth ?? 0) >= depth) above.pop();
    const isUnderOwn = above.at(-1)?.isOwn === true;
    // Two copies of a file may differ in their title alone.
    const isTitle = at === 0 && depth === 1;
    const isOwn = isUnderOwn || !(isTitle || others.has(unit));
    above.push({ depth, isOwn });
    return isCode ? isOwn : isUnderOwn;
  });
}

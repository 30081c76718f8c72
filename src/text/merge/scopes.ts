// Equal lines that are not the same line: "Role: admin" under one side's "Alice", and under the other's "Bob".
// Until the merge is done each bears its side's name, after a line feed, so that both stay where they were written.
import { type Change, FENCE, type Items, type Region, type Side, saysSomething } from "./regions.js";

const HEADING = /^#{1,6}(?=\s)/;
const BELOW_HEADINGS = 7;

export function toldApart(regions: Region[]): Region[] {
  const changes = regions.flatMap((region) => region.changes);
  const unitsBy = (side: Side) => new Set(changes.flatMap((change) => (change.side === side ? unitsOf(change) : [])));
  const unitsOfOther = { ours: unitsBy("theirs"), theirs: unitsBy("ours") };
  const own = new Map(changes.map((change) => [change, inOwnScope(unitsOf(change), unitsOfOther[change.side])]));
  const ownLinesBy = (side: Side) =>
    new Set([...own].flatMap(([change, isOwn]) => change.added.filter((_, at) => change.side === side && isOwn[at])));
  const ownOfOther = { ours: ownLinesBy("theirs"), theirs: ownLinesBy("ours") };
  const marked = (change: Change): Change => {
    const { added, side } = change;
    const needsMark = (line: string, at: number) =>
      own.get(change)?.[at] && ownOfOther[side].has(line) && saysSomething(line);
    return { ...change, added: added.map((line, at) => (needsMark(line, at) ? `${line}\n${side}` : line)) };
  };
  return regions.map((region) => ({ ...region, changes: region.changes.map(marked) }));
}

export const unmarked = (line: string): string => line.split("\n", 1)[0] ?? line;

/** The added lines, with the whole block in the place of each line of code. */
function unitsOf({ added }: Change): Items {
  const units = [...added];
  let start: number | undefined;
  for (const [at, line] of added.entries()) {
    if (!FENCE.test(line)) continue;
    if (start !== undefined) units.fill(added.slice(start, at).join("\n"), start + 1, at);
    start = start === undefined ? at : undefined;
  }
  return units;
}

/** Whether each line is in a block of code, or under a heading or a less indented line, that `others` lacks. */
function inOwnScope(units: Items, others: Set<string>): boolean[] {
  const above: { depth: number; isOwn: boolean }[] = [];
  return units.map((unit, at) => {
    if (unit.includes("\n"))
      return !others.has(unit) || above.some(({ depth, isOwn }) => isOwn && depth < BELOW_HEADINGS);
    if (!saysSomething(unit)) return false;
    const depth = HEADING.exec(unit)?.[0].length ?? BELOW_HEADINGS + unit.search(/\S/);
    while ((above.at(-1)?.depth ?? 0) >= depth) above.pop();
    const isOwn = above.at(-1)?.isOwn === true;
    // Two copies of a file may differ in their title alone.
    const isTitle = at === 0 && depth === 1;
    above.push({ depth, isOwn: isOwn || !(isTitle || others.has(unit)) });
    return isOwn;
  });
}

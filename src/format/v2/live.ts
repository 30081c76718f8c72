import type { Root } from "./root.js";
import { chainsOf, isRun, loose, type Section } from "./section.js";

/** How many records of these sections are live. */
export function liveIn({ live }: Root, sections: readonly Section[]): number {
  const before = (seq: number): number => {
    let [low, high] = [0, live.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((live[middle] ?? Infinity) < seq) low = middle + 1;
      else high = middle;
    }
    return low;
  };
  return sections.reduce((total, { first, last }) => total + before(last + 1) - before(first), 0);
}

/** The root without these snapshots, and without what no live one then needs and can go without rewriting a pack. */
export function without(root: Root, dropped: readonly number[]): Root {
  const gone = new Set(dropped);
  const live = root.live.filter((seq) => !gone.has(seq));
  const next = { ...root, live, pins: new Map([...root.pins].filter(([seq]) => !gone.has(seq))) };
  const sections = chainsOf(root.sections).flatMap((chain) => {
    const needed = chain.slice(0, chain.findLastIndex((section) => liveIn(next, [section]) > 0) + 1);
    const end = needed.at(-1);
    if (!end || isRun(end)) return needed;
    const last = live.findLast((seq) => seq <= end.last) ?? end.last;
    return last === end.last
      ? needed
      : [...needed.slice(0, -1), ...loose(end.records.filter(({ seq }) => seq <= last))];
  });
  return { ...next, sections };
}

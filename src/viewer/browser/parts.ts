// Small pieces that several views show.
import { nameOf } from "../../history/change.js";
import type { PageChange } from "../data.js";
import { button, type Child, element, visible } from "./dom.js";
import { counted } from "./format.js";
import type { Memory, Snapshot } from "./memory.js";
import { hrefOf, type Route } from "./route.js";

const MACHINE_COLOURS = 6;
const MAX_LINE_LENGTH = 10_000;

export function link(route: Route, className: string, ...children: Child[]): HTMLAnchorElement {
  return element("a", { href: hrefOf(route), class: className }, ...children);
}

/** The class that sets a machine's colour. */
export function colourOf({ machines }: Memory, machine: string | undefined): string {
  return machine === undefined ? "hue-none" : `hue-${machines.indexOf(machine) % MACHINE_COLOURS}`;
}

export function machineOf(memory: Memory, { origin: { machine } }: Snapshot): Child {
  return machine !== undefined && element("span", `machine ${colourOf(memory, machine)}`, machine);
}

export function titleOf({ message, changes, tooLarge }: Snapshot): string {
  const [first] = changes;
  if (message) return message;
  if (!first) return tooLarge ? "A very large change" : "No change of text";
  const verbs = new Set(changes.map(verbOf));
  const verb = verbs.size === 1 ? verbOf(first) : "Changed";
  return `${verb} ${changes.length === 1 ? nameOf(first) : counted(changes.length, "file")}`;
}

export function verbOf({ from, to }: PageChange): string {
  if (from === null) return "Added";
  if (to === null) return "Removed";
  return from === to ? "Edited" : "Renamed";
}

export function lineCounts(changes: PageChange[]): HTMLElement {
  const edits = changes.flatMap((change) => change.edits);
  const total = (side: "before" | "after"): number => edits.reduce((sum, edit) => sum + edit[side].lines, 0);
  const [added, removed] = [total("after"), total("before")];
  return element(
    "span",
    "counts",
    added > 0 && element("span", "plus", `+${added.toLocaleString("en")}`),
    removed > 0 && element("span", "minus", `−${removed.toLocaleString("en")}`),
  );
}

export function command(caption: string, line: string): HTMLElement {
  // What is copied is what is shown, so no control code reaches a terminal.
  const words = visible(line).split(/[\n\t ]/);
  // A browser would break a line at the dashes of a flag.
  const code = element("code", {}, ...words.flatMap((word) => [" ", element("span", "word", word)]).slice(1));
  const copy = button("Copy", "copy", async () => {
    getSelection()?.selectAllChildren(code);
    try {
      await navigator.clipboard.writeText(code.textContent);
      copy.textContent = "Copied";
    } catch {
      copy.textContent = "Selected";
    }
  });
  copy.setAttribute("aria-live", "polite");
  return element("div", "command", element("span", "caption", caption), code, copy);
}

export const emptyState = (title: string, detail: string): HTMLElement =>
  element("div", "empty", element("h2", {}, title), element("p", {}, detail));

/** A browser stalls on a line of megabytes. */
export function clipped(line: string): string {
  const more = line.length - MAX_LINE_LENGTH;
  return more > 0 ? `${line.slice(0, MAX_LINE_LENGTH)} … and ${counted(more, "more character")}` : line;
}

/** Each line between two offsets, with where it starts. */
export function* linesIn(text: string, from = 0, to = text.length): Generator<[line: string, start: number]> {
  for (let start = from; start < to; ) {
    const end = text.indexOf("\n", start) + 1 || text.length + 1;
    yield [text.slice(start, end - 1), start];
    start = end;
  }
}

export type Range = [start: number, end: number];

/** `text`, which starts at `offset`, with those of the ordered ranges marked that fall in it. */
export function marked(text: string, ranges: Range[], offset = 0): Child[] {
  const pieces: Child[] = [];
  let at = 0;
  for (const range of ranges) {
    const [start, end] = [Math.max(range[0] - offset, at), Math.min(range[1] - offset, text.length)];
    if (start >= end) continue;
    pieces.push(text.slice(at, start), element("mark", {}, text.slice(start, end)));
    at = end;
  }
  return [...pieces, text.slice(at)];
}

/** Marks the entry of a list that leads to `route`, and brings it into view. */
export function select(list: HTMLElement, route: Route): boolean {
  list.querySelector("[aria-current]")?.removeAttribute("aria-current");
  const entry = list.querySelector<HTMLElement>(`a[href="${hrefOf(route)}"]`);
  if (!entry) return false;
  entry.setAttribute("aria-current", "true");
  // Not scrollIntoView, which would move the page too.
  const top = entry.offsetTop - list.scrollTop;
  if (top < entry.offsetHeight || top + entry.offsetHeight > list.clientHeight) {
    list.scrollTop = entry.offsetTop - list.clientHeight / 3;
  }
  return true;
}

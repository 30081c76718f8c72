import type { Changes } from "../../format/documents.js";
import { shortId } from "../../format/names.js";
import type { Origin } from "../../format/origin.js";
import type { Terminal } from "../../operations/operation.js";
import { counted, size } from "../../text/amounts.js";
import { inertLine, inertText } from "../../text/inert.js";
import { paint, shortened, table } from "./layout.js";
import { renderAny } from "./render-any.js";

const MAX_LISTED_NAMES = 20;
const SIGNS = { added: ["+", "green"], modified: ["~", "yellow"], removed: ["-", "red"] } as const;

export const terminal: Terminal = {
  line: inertLine,
  text: inertText,
  paint,
  shortened,
  table,
  any: renderAny,
  changes: changeLines,
  firstFew,
  id: (snapshotId) => inertLine(shortId(snapshotId)),
  origin: originLine,
  counted,
  size,
  time: localTime,
};

function changeLines(changes: Changes): string[] {
  return (["added", "modified", "removed"] as const).flatMap((kind) => {
    const [sign, colour] = SIGNS[kind];
    return changes[kind].map((name) => paint(colour, `  ${sign} ${inertLine(name)}`));
  });
}

function originLine({ machine, runtime, session }: Origin = {}): string {
  return inertLine([machine, runtime, session && `session ${session}`].filter(Boolean).join(", "));
}

function firstFew(lines: string[]): string[] {
  const more = lines.length - MAX_LISTED_NAMES;
  return more > 1 ? [...lines.slice(0, MAX_LISTED_NAMES), `  and ${more} more`] : lines;
}

function localTime(iso: string): string {
  const time = new Date(iso);
  const shifted = new Date(time.getTime() - time.getTimezoneOffset() * 60_000);
  return shifted.toJSON()?.slice(0, 19).replace("T", " ") ?? iso;
}

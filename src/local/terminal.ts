// How results are laid out for a person.

import { styleText } from "node:util";
import stringWidth from "string-width";
import type { Changes } from "../format/documents.js";
import { isObject, type JsonObject } from "../format/json.js";
import { shortId } from "../format/names.js";
import type { Origin } from "../format/origin.js";
import { counted, size } from "../text/amounts.js";
import { inertLine, inertText } from "../text/inert.js";

const MAX_LISTED_NAMES = 20;
const CELL_WIDTH = 100;
const SIGNS = { added: ["+", "green"], modified: ["~", "yellow"], removed: ["-", "red"] } as const;

type Colour = "bold" | "dim" | "red" | "green" | "yellow" | "cyan";

export type Terminal = typeof terminal;

/** What `print` draws with. Users' text must pass through `line` or `text`, which disarm control codes. */
export const terminal = {
  line: inertLine,
  text: inertText,
  paint,
  shortened,
  table,
  any: renderAny,
  changes: changeLines,
  firstFew,
  id: (snapshotId: string) => inertLine(shortId(snapshotId)),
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

/** The first lines of many, and a count of the rest. */
function firstFew(lines: string[]): string[] {
  const more = lines.length - MAX_LISTED_NAMES;
  return more > 1 ? [...lines.slice(0, MAX_LISTED_NAMES), `  and ${more} more`] : lines;
}

/** In the form and the zone in which `--at` reads it back. */
function localTime(iso: string): string {
  const time = new Date(iso);
  const shifted = new Date(time.getTime() - time.getTimezoneOffset() * 60_000);
  return shifted.toJSON()?.slice(0, 19).replace("T", " ") ?? inertLine(iso);
}

/** Node's `hasColors` honours NO_COLOR, FORCE_COLOR and TERM. */
export function paint(colour: Colour, text: string, stream: NodeJS.WriteStream = process.stdout): string {
  return stream.isTTY && stream.hasColors() && text !== "" ? styleText(colour, text, { validateStream: false }) : text;
}

function shortened(text: string, width: number): string {
  let kept = "";
  let used = 0;
  for (const character of text) {
    used += stringWidth(character);
    if (used >= width) return `${kept}…`;
    kept += character;
  }
  return kept;
}

/** Cells are already inert. */
function table(rows: string[][], header?: string[]): string {
  const all = header ? [header.map((title) => paint("bold", title.toUpperCase())), ...rows] : rows;
  const widths: number[] = [];
  for (const row of all) {
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, stringWidth(cell));
  }
  const padded = (cell: string, column: number): string => cell + " ".repeat((widths[column] ?? 0) - stringWidth(cell));
  return all.map((row) => row.map(padded).join("  ").trimEnd()).join("\n");
}

/** Any result, by its shape: a table for a list of records, and a line for each member of a record. */
function renderAny(value: unknown): string {
  if (value === null || (Array.isArray(value) && value.length === 0)) return "None.";
  if (Array.isArray(value)) return value.every(isObject) ? records(value) : value.map(inline).join("\n");
  if (!isObject(value)) return inertText(String(value));
  const members = Object.entries(value).filter(([, member]) => member !== undefined);
  const lines = members.filter(([, member]) => !needsBlock(member));
  const blocks = members.filter(([, member]) => needsBlock(member));
  return [
    table(lines.map(([key, member]) => [paint("bold", inertLine(key)), inline(member)])),
    ...blocks.map(([key, member]) => `${paint("bold", inertLine(key))}\n${renderAny(member).replace(/^/gm, "  ")}`),
  ]
    .filter(Boolean)
    .join("\n");
}

function needsBlock(value: unknown): boolean {
  if (Array.isArray(value)) return value.some(isObject) || inline(value).length > CELL_WIDTH;
  return isObject(value) || (typeof value === "string" && value.includes("\n"));
}

function records(rows: JsonObject[]): string {
  const keys = [...new Set(rows.flatMap(Object.keys))].filter((key) => rows.some((row) => inline(row[key]) !== "-"));
  const cells = rows.map((row) => keys.map((key) => shortened(inline(row[key]), CELL_WIDTH)));
  return table(cells, keys.map(inertLine));
}

function inline(value: unknown): string {
  if (value === null || value === undefined) return "-";
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (Array.isArray(value)) return value.map(inline).join(", ") || "-";
  return inertLine(isObject(value) ? JSON.stringify(value) : String(value));
}

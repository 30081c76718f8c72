import { isObject, type JsonObject } from "../../format/json.js";
import { inertLine, inertText } from "../../text/inert.js";
import { paint, shortened, table } from "./layout.js";

const CELL_WIDTH = 100;

/** Any result, by its shape: a table for a list of records, and a line for each member of a record. */
export function renderAny(value: unknown): string {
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

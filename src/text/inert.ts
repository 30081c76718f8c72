import { escapedUnit } from "../errors.js";
import { withLineEnds } from "./lines.js";

/** What a terminal would obey rather than show: controls, and the marks that reorder text. */
const ACTIVE = /(?![\n\t])[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu;

/** Keeps line feeds and tabs. JSON stays valid. */
export function inertText(text: string): string {
  return withLineEnds(text, "\r\n", "\n").replace(ACTIVE, escapedUnit);
}

export function inertLine(text: string): string {
  return inertText(text).replaceAll("\n", "\\n").replaceAll("\t", " ");
}

import { withLineEnds } from "./lines.js";

/** What a terminal would obey rather than show: controls, and the marks that reorder text. */
const ACTIVE = /(?![\n\t])[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu;

const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;

/** Keeps line feeds and tabs. JSON stays valid. */
export function inertText(text: string): string {
  return withLineEnds(text, "\r\n", "\n").replace(ACTIVE, escaped);
}

export function inertLine(text: string): string {
  return inertText(text).replaceAll("\n", "\\n").replaceAll("\t", " ");
}

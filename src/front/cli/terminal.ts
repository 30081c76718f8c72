import { isatty } from "node:tty";
import { stripVTControlCharacters } from "node:util";
import { STDOUT } from "../stdio.js";

/** What a terminal would obey rather than show: controls, and the marks that reorder text. */
const ACTIVE = /[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu;
const WIDE = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{Emoji_Presentation}\u3000-\u303f\uff01-\uff60]/u;
const COLOURS = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, cyan: 36 };

const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;

/** Keeps line feeds and tabs. JSON stays valid. */
export function inertText(text: string): string {
  return text.replace(/\r\n/g, "\n").replace(ACTIVE, (found) => ("\n\t".includes(found) ? found : escaped(found)));
}

export function inertLine(text: string): string {
  return inertText(text).replaceAll("\n", "\\n").replaceAll("\t", " ");
}

/** Node's `hasColors` honours NO_COLOR, FORCE_COLOR and TERM. */
export function paint(colour: keyof typeof COLOURS, text: string, descriptor = STDOUT): string {
  const coloured = isatty(descriptor) && (descriptor === STDOUT ? process.stdout : process.stderr).hasColors();
  return coloured && text !== "" ? `\x1b[${COLOURS[colour]}m${text}\x1b[0m` : text;
}

const cellsOf = (character: string): number => (/\p{M}/u.test(character) ? 0 : WIDE.test(character) ? 2 : 1);

function widthOf(text: string): number {
  return [...stripVTControlCharacters(text)].reduce((width, character) => width + cellsOf(character), 0);
}

export function shortened(text: string, width: number): string {
  let kept = "";
  let used = 0;
  for (const character of text) {
    used += cellsOf(character);
    if (used >= width) return `${kept}…`;
    kept += character;
  }
  return kept;
}

/** Cells are already inert. */
export function table(rows: string[][], header?: string[]): string {
  const all = header ? [header.map((title) => paint("bold", title.toUpperCase())), ...rows] : rows;
  const widths: number[] = [];
  for (const row of all) {
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, widthOf(cell));
  }
  const padded = (cell: string, column: number): string => cell + " ".repeat((widths[column] ?? 0) - widthOf(cell));
  return all.map((row) => row.map(padded).join("  ").trimEnd()).join("\n");
}

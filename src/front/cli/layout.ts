import { styleText } from "node:util";
import stringWidth from "string-width";
import type { Colour } from "../../operations/operation.js";

/** Node's `hasColors` honours NO_COLOR, FORCE_COLOR and TERM. */
export function paint(colour: Colour, text: string, stream: NodeJS.WriteStream = process.stdout): string {
  return stream.isTTY && stream.hasColors() && text !== "" ? styleText(colour, text, { validateStream: false }) : text;
}

export function shortened(text: string, width: number): string {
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
export function table(rows: string[][], header?: string[]): string {
  const all = header ? [header.map((title) => paint("bold", title.toUpperCase())), ...rows] : rows;
  const widths: number[] = [];
  for (const row of all) {
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, stringWidth(cell));
  }
  const padded = (cell: string, column: number): string => cell + " ".repeat((widths[column] ?? 0) - stringWidth(cell));
  return all.map((row) => row.map(padded).join("  ").trimEnd()).join("\n");
}

import { alignIds } from "../../text/align.js";
import { type Edit, hunksOf } from "../../text/edits.js";
import type { PageChange } from "../data.js";
import { type Child, element } from "./dom.js";
import { counted } from "./format.js";
import { undone } from "./memory.js";
import { clipped, linesIn, marked, type Range } from "./parts.js";

/** Words are compared only in edits up to this length, and marked only if this share of the shorter side stayed. */
const MAX_COMPARED_LENGTH = 20_000;
const MIN_SHARE_KEPT = 0.4;
const TOKEN = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|[\p{L}\p{N}\p{M}_]+|\S/gu;

/** The rows of one file's diff. `after` is its text once changed. */
export function* diffRows(change: PageChange, after: string): Generator<HTMLElement> {
  const before = undone(after, change);
  let [at, oldLine, newLine] = [0, 0, 0];
  function* unchanged(to: number): Generator<HTMLElement> {
    for (const [line] of linesIn(before, at, to)) yield row("div", ++oldLine, ++newLine, [clipped(line)]);
  }
  for (const hunk of hunksOf(before, change.edits)) {
    if (hunk.before.line > oldLine) yield element("div", "skip", counted(hunk.before.line - oldLine, "unchanged line"));
    [at, oldLine, newLine] = [hunk.before.start, hunk.before.line, hunk.after.line];
    for (const edit of hunk.edits) {
      yield* unchanged(edit.before.start);
      const [removed, inserted] = changedWords(before, after, edit);
      for (const [line, start] of linesIn(before, edit.before.start, edit.before.end)) {
        yield row("del", ++oldLine, "", marked(clipped(line), removed, start));
      }
      for (const [line, start] of linesIn(after, edit.after.start, edit.after.end)) {
        yield row("ins", "", ++newLine, marked(clipped(line), inserted, start));
      }
      at = edit.before.end;
    }
    yield* unchanged(hunk.before.end);
  }
}

function row(tag: "div" | "del" | "ins", oldLine: number | "", newLine: number | "", text: Child[]): HTMLElement {
  const number = (line: number | ""): HTMLElement => element("span", "number", String(line));
  return element(tag, "row", number(oldLine), number(newLine), element("span", "text", ...text));
}

/** White space is no token, so a paragraph that was only re-wrapped has no marks. */
function changedWords(before: string, after: string, edit: Edit): [Range[], Range[]] {
  const [old, now] = [before.slice(edit.before.start, edit.before.end), after.slice(edit.after.start, edit.after.end)];
  if (old === "" || now === "" || old.length + now.length > MAX_COMPARED_LENGTH) return [[], []];
  const [oldTokens, newTokens] = [[...old.matchAll(TOKEN)], [...now.matchAll(TOKEN)]];
  const ids = new Map([...oldTokens, ...newTokens].map(([token], id) => [token, id]));
  const idsOf = (tokens: RegExpExecArray[]): Int32Array => Int32Array.from(tokens, ([token]) => ids.get(token) ?? 0);
  const [oldKept, newKept] = alignIds(idsOf(oldTokens), idsOf(newTokens));
  const kept = oldTokens.reduce((sum, [token], index) => sum + (oldKept[index] ? token.length + 1 : 0), 0);
  if (kept < MIN_SHARE_KEPT * Math.min(old.length, now.length)) return [[], []];
  return [rangesOf(oldTokens, oldKept, edit.before.start), rangesOf(newTokens, newKept, edit.after.start)];
}

function rangesOf(tokens: RegExpExecArray[], kept: Uint8Array, offset: number): Range[] {
  const ranges: Range[] = [];
  for (const [index, { 0: token, index: start }] of tokens.entries()) {
    if (kept[index]) continue;
    const joined = index > 0 && !kept[index - 1] ? ranges.pop() : undefined;
    ranges.push([joined?.[0] ?? offset + start, offset + start + token.length]);
  }
  return ranges;
}

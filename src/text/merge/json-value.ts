// JSON with its source: what a value means, for comparing, and how it is written, for keeping.
import { format, type Node, type ParseError, parseTree } from "jsonc-parser";
import { sha256Hex } from "../../crypto/hash.js";

const MAX_DEPTH = 100;
/** Each value, and each escape in a string, takes far more memory than its source. */
const MAX_VALUES = 100_000;
const MAX_ESCAPES = 1_000_000;
/** A longer meaning is hashed, or each level would repeat all that it holds. */
const MAX_MEANING_LENGTH = 100;
const STRING_OR_SPACE = /("[^"\\]*(?:\\.[^"\\]*)*")|\s+/g;

export interface Value {
  type: Node["type"];
  /** Equal for equal values, however they are written. */
  meaning: string;
  source: string;
  children: Child[];
}

/** An element, or a member with its key. */
export interface Child {
  key: string;
  /** The source from the previous child, or the bracket, up to this one. */
  gap: string;
  /** The source of a member's key and colon. */
  label: string;
  value: Value;
}

/** Undefined if it is not JSON, repeats a key, nests too deep or is too large. */
export function parseValue(text: string): Value | undefined {
  const exceeds = (most: number, sign: RegExp | string): boolean => text.split(sign, most + 1).length > most;
  if (exceeds(MAX_VALUES, /[,[{]/) || exceeds(MAX_ESCAPES, "\\")) return undefined;
  try {
    const errors: ParseError[] = [];
    const root = parseTree(text, errors, { disallowComments: true });
    return root && errors.length === 0 ? valueAt(root, text, 0) : undefined;
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}

function valueAt(node: Node, text: string, depth: number): Value {
  if (depth > MAX_DEPTH) throw new RangeError("The JSON nests too deep.");
  let at = node.offset + 1;
  const children = (node.children ?? []).map((child): Child => {
    const [name, inner = child] = child.type === "property" ? (child.children ?? []) : [];
    const gap = text.slice(at, child.offset);
    at = inner.offset + inner.length;
    const value = valueAt(inner, text, depth + 1);
    const key = name ? JSON.stringify(name.value) : value.meaning;
    return { key, gap, label: text.slice(child.offset, inner.offset), value };
  });
  const source = text.slice(node.offset, node.offset + node.length);
  const whole = meaningOf(node, source, children);
  const meaning = whole.length > MAX_MEANING_LENGTH ? `#${sha256Hex(whole)}` : whole;
  return { type: node.type, meaning, source, children };
}

function meaningOf({ type, value }: Node, source: string, children: Child[]): string {
  if (type === "array") return `[${children.map(({ key }) => key)}]`;
  // Long numbers, such as ids, differ in digits that a double does not hold.
  if (type === "number" && /(\d\.?){16}|e[+-]?\d{3}/i.test(source)) return source;
  if (type !== "object") return JSON.stringify(value);
  if (new Set(children.map(({ key }) => key)).size < children.length) throw new RangeError("The JSON repeats a key.");
  return `{${children.map(memberMeaning).sort()}}`;
}

export const memberMeaning = ({ key, value }: Child): string => `${key}:${value.meaning}`;

/** One level's indentation: empty if it is all on one line, and undefined if there is nothing to indent. */
export function indentationOf(text: string): string | undefined {
  return /\n([ \t]+)\S/.exec(text)?.[1] ?? (/^\s*[[{]\s*[^\s\]}]/.test(text) ? "" : undefined);
}

/** Changes only white space. */
export function indented(text: string, indentation: string): string {
  if ((indentationOf(text) ?? indentation) === indentation) return text;
  if (indentation === "") return text.replace(STRING_OR_SPACE, "$1");
  const options = { insertSpaces: !indentation.includes("\t"), tabSize: indentation.length, eol: "\n" };
  // The library's `applyEdits` copies the text for each edit.
  let at = 0;
  const pieces = format(text, undefined, options).map(({ offset, length, content }) => {
    const kept = text.slice(at, offset);
    at = offset + length;
    return kept + content;
  });
  return pieces.join("") + text.slice(at);
}

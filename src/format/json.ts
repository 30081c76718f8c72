import { bestEffort } from "../errors.js";

export type JsonObject = Record<string, unknown>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Null for anything but a JSON object. The parser's own error is dropped, as it quotes the text. */
export function parseObject(text: string): JsonObject | null {
  const value: unknown = bestEffort(() => JSON.parse(text.startsWith("\ufeff") ? text.slice(1) : text));
  return isObject(value) ? value : null;
}

/** Python's order for strings. JavaScript's compares UTF-16 units, which puts U+10000 before U+E000. */
export function byCodePoint(left: string, right: string): number {
  const shared = Math.min(left.length, right.length);
  for (let index = 0; index < shared; index++) {
    if (left.charCodeAt(index) !== right.charCodeAt(index)) {
      return (left.codePointAt(index) ?? 0) - (right.codePointAt(index) ?? 0);
    }
  }
  return left.length - right.length;
}

/** Keys sorted by code point, no spaces, non-ASCII unescaped. Undefined members are left out. */
export function canonicalJson(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(canonicalJson).join(",")}]`;
  if (!isObject(value)) return JSON.stringify(value);
  const members = Object.keys(value)
    .filter((key) => value[key] !== undefined)
    .sort(byCodePoint)
    .map((key) => `${JSON.stringify(key)}:${canonicalJson(value[key])}`);
  return `{${members.join(",")}}`;
}

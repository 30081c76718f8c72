// Markdown and plain text, in plain form: front matter by key, and the rest by line.
import { keepBoth } from "./keep-both.js";
import { byLines } from "./lines.js";
import { changer, mapThree, mergeIfApart, type Three } from "./regions.js";

const MAX_FRONT_MATTER_LENGTH = 100_000;
const RULE = "---\n";
const OPENING = /^---[ \t]*\n/;
const FRONT_MATTER = /^---[ \t]*\n(.*?\n)---[ \t]*\n/s;
const KEY = /^("[^"\n]*"|'[^'\n]*'|[^\s#:*-][^:\n]*):(?=\s)/;
const STARTS_FIELD = /^(?=[^\s#-])/m;
/** A key with a list under it, each element on one line. */
const LIST = /^[^\n]*:[ \t]*\n([ \t]*- [^\n]*\n)*$/;

/** Each key's lines. Comments before the first key are under the empty key. */
type Fields = Map<string, string>;

/** `choose` settles two values for one key. */
export function mergeProse(texts: Three<string>, choose: <T>(values: Three<T>) => T): string | undefined {
  // What only looks like front matter, such as text between two rules, is body on every side.
  const byKey = Object.values(texts).every((text) => !OPENING.test(text) || split(text));
  const parts = mapThree(texts, (text) => (byKey && split(text)) || { fields: new Map<string, string>(), body: text });
  const body = byLines(
    mapThree(parts, (part) => part.body),
    (lines) => keepBoth(lines, "prose"),
  );
  if (body === undefined) return undefined;
  const keys = mapThree(parts, ({ fields }) => [...fields.keys()]);
  const frontMatter = [...new Set(["", ...keepBoth(keys, "records"), ...keys.theirs, ...keys.ours])]
    .map((key) => {
      const values = mapThree(parts, ({ fields }) => fields.get(key) ?? "");
      return mergeField(values) ?? choose(values);
    })
    .join("");
  return frontMatter === "" ? body : RULE + frontMatter + RULE + body;
}

function mergeField(values: Three<string>): string | undefined {
  const changed = changer(values);
  if (changed !== "both") return values[changed];
  if (values.ours === "" || values.theirs === "") return values.ours + values.theirs;
  const isList = LIST.test(values.ours) && LIST.test(values.theirs);
  return byLines(values, isList ? (lines) => keepBoth(lines, "records") : mergeIfApart);
}

function split(text: string): { fields: Fields; body: string } | undefined {
  const [whole, inner] = FRONT_MATTER.exec(text.slice(0, MAX_FRONT_MATTER_LENGTH)) ?? [];
  if (!whole || !inner) return undefined;
  const fields: Fields = new Map();
  for (const field of inner.split(STARTS_FIELD)) {
    const key = KEY.exec(field)?.[1] ?? (/^[ \t]*[^\s#]/m.test(field) ? undefined : "");
    if (key === undefined || fields.has(key)) return undefined;
    fields.set(key, field);
  }
  return [...fields.keys()].some(Boolean) ? { fields, body: text.slice(whole.length) } : undefined;
}

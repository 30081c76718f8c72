import picomatch from "picomatch";
import { invalidArguments, quoteSome, type Warn } from "../errors.js";
import { nearestOf } from "./suggest.js";

const GLOB_OPTIONS = { dot: true, nonegate: true, windows: false };

/** The names that the patterns pick, in the order of the patterns. One that starts with `!` takes names out again. */
export function selectNames(patterns: string[], names: string[], warn: Warn): Set<string> {
  const known = new Set(names);
  const negative = (pattern: string): boolean => pattern.startsWith("!") && !known.has(pattern);
  const selected = new Set(patterns.every(negative) ? known : []);
  const unmatched: string[] = [];
  for (const pattern of patterns) {
    const matches = matching(negative(pattern) ? pattern.slice(1) : pattern, known);
    if (matches.length === 0 && !negative(pattern)) unmatched.push(pattern);
    for (const name of matches) negative(pattern) ? selected.delete(name) : selected.add(name);
  }
  if (selected.size === 0) {
    const advice = "A * stays within one folder, and **/ crosses folders.";
    throw invalidArguments(`names matches no document. ${advice}${nearestOf(unmatched[0] ?? "", known)}`);
  }
  const [first] = unmatched;
  if (first !== undefined) warn("NO_MATCH", `No document matches ${quoteSome(unmatched)}.${nearestOf(first, known)}`);
  return selected;
}

/** An exact name means itself, whatever brackets or stars it holds. A folder's name means all that it holds. */
export function matching(pattern: string, names: ReadonlySet<string>): string[] {
  if (names.has(pattern)) return [pattern];
  const plain = pattern.normalize().replace(/^\.\/|\/$/g, "");
  if (plain === "") return [];
  const isMatch = picomatch([plain, `${plain}/**`], GLOB_OPTIONS);
  return [...names].filter((name) => {
    const composed = name.normalize();
    return isMatch(composed) || composed.startsWith(`${plain}/`);
  });
}

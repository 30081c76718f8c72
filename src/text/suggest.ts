import { distance } from "fastest-levenshtein";
import { quote } from "../errors.js";

/** A sentence that offers the nearest known word, or nothing if none is near. */
export function didYouMean(given: string, known: string[]): string {
  const word = given.slice(0, 64).toLowerCase().replaceAll("-", "_");
  const gap = (candidate: string): number => {
    if (word.length > 2 && candidate.startsWith(`${word}_`)) return 0.5;
    const overlap = word.length > 2 && (candidate.includes(word) || word.includes(candidate));
    return overlap ? Math.min(distance(word, candidate), 1.5) : distance(word, candidate);
  };
  const [nearest] = known.toSorted((left, right) => gap(left) - gap(right));
  return nearest !== undefined && gap(nearest) <= Math.max(2, word.length / 3) ? ` Did you mean ${nearest}?` : "";
}

/** The same for users' own names, of which it offers the nearest three, however far they are. */
export function nearestOf(given: string, known: Iterable<string>): string {
  const word = given.slice(0, 256).toLowerCase();
  const gaps = [...new Set(known)].map((name) => {
    const candidate = name.toLowerCase();
    return { name, gap: candidate.includes(word) ? 1 - 1 / candidate.length : distance(word, candidate) };
  });
  const nearest = gaps.sort((left, right) => left.gap - right.gap).slice(0, 3);
  return nearest.length > 0 ? ` The nearest: ${nearest.map(({ name }) => quote(name)).join(", ")}.` : "";
}

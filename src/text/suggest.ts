import { distance } from "fastest-levenshtein";

/** A sentence that offers the nearest known word, or nothing if none is near. */
export function didYouMean(given: string, known: string[]): string {
  const word = given.slice(0, 64).toLowerCase().replaceAll("-", "_");
  const gap = (candidate: string): number =>
    word.length > 2 && (candidate.includes(word) || word.includes(candidate))
      ? Math.min(distance(word, candidate), 1.5)
      : distance(word, candidate);
  const [nearest] = known.toSorted((left, right) => gap(left) - gap(right));
  return nearest !== undefined && gap(nearest) <= Math.max(2, word.length / 3) ? ` Did you mean ${nearest}?` : "";
}

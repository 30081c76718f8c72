import type { Changes, Documents } from "../../format/documents.js";
import { type Purge, withoutPurged } from "../../format/purges.js";
import { quoteSome } from "../../text/quote-some.js";

/** A folder that still holds what was purged, on this machine or another, brings it back with its next backup. */
export function purgedAgain(purges: Purge[], documents: Documents, { added, modified }: Changes): string | undefined {
  const written = new Map([...added, ...modified].map((name) => [name, documents.get(name) ?? ""]));
  const cleaned = withoutPurged(purges, written);
  const names = [...written].filter(([name, text]) => cleaned.get(name) !== text).map(([name]) => name);
  if (names.length === 0) return undefined;
  return `This backup brings back what a purge erased, in ${quoteSome(names)}. Take it out there, and purge again.`;
}

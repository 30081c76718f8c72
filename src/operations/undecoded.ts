// A result may hold a whole memory, or a patch of twice that. As strings, either may take twice as much again, so they
// stay bytes for a face that prints JSON piece by piece, and `perform` decodes them for any other.
import type { Warn } from "../errors.js";
import { type Documents, isUndecoded } from "../format/documents.js";
import { isObject } from "../format/json.js";
import { MB } from "../limits.js";
import { Text } from "../text/text.js";
import { startOf } from "../text/utf8.js";

/** More than anybody reads on a terminal, or in the parts of a brief answer. */
const MAX_READ_BYTES = 16 * MB;

/** For a `run` whose whole result is `{name: text}`. */
export function asResult(documents: Documents): Record<string, string> {
  return isUndecoded(documents) ? (documents as unknown as Record<string, string>) : Object.fromEntries(documents);
}

/** For a member of a result. */
export const asMember = (text: Text): string => text as unknown as string;

/** The result as its schema has it. One that `isRead` may have a member cut short. */
export function decodedResult(result: unknown, { isRead, warn }: { isRead: boolean; warn: Warn }): unknown {
  if (isUndecoded(result)) return Object.fromEntries(result);
  if (!isObject(result)) return result;
  const most = isRead ? MAX_READ_BYTES : Infinity;
  for (const [key, member] of Object.entries(result)) {
    if (!(member instanceof Text)) continue;
    if (member.size > most)
      warn("TRUNCATED", `The ${key} is cut after ${most / MB} MB. A pipe gets all of it, without brief.`);
    result[key] = startOf(member, most);
  }
  return result;
}

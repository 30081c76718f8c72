import { invalidArguments, quote, type Warn } from "../errors.js";
import { reduceLabel } from "../format/names.js";
import { MAX_LABEL_LENGTH } from "../limits.js";

export type Access = "read" | "write";

/** The label as it is stored. One that would fall into `default` can be read, as the Python library put it there. */
export function storedLabel(given: string, access: Access, warn: Warn): string {
  const label = reduceLabel(given);
  if (label.length > MAX_LABEL_LENGTH) {
    throw invalidArguments(`label is longer than ${MAX_LABEL_LENGTH} characters. Shorten it.`);
  }
  if (label === "" && given.trim() !== "") {
    const problem = `label ${quote(given)} has none of a-z, 0-9 and _, so it would share "default" with another memory.`;
    if (access === "write") throw invalidArguments(`${problem} Choose a label in those characters.`);
    warn("LABEL_CHANGED", `${problem} This answer is about "default".`);
  } else if (access === "write" && /(?![a-z0-9])[\p{L}\p{N}]/u.test(given.toLowerCase())) {
    warn(
      "LABEL_CHANGED",
      `label ${quote(given)} is stored as ${quote(label)}, like any that differs only outside a-z.`,
    );
  }
  return label || "default";
}

/** Where facts are synced. No given label can reduce to it, since none starts with a hyphen. */
export const FACTS_LABEL = "-facts";
/** Where `init` lists the sources, for the next machine. */
export const SOURCES_LABEL = "-sources";

export const isReserved = (label: string): boolean => label === FACTS_LABEL || label === SOURCES_LABEL;

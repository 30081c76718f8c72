export const MB = 1024 * 1024;

export const MAX_INPUT_BYTES = 128 * MB;
/** Members and items, at any depth. */
export const MAX_REQUEST_VALUES = 2_000_000;
export const MAX_DOCUMENTS_BYTES = 64 * MB;
/** Escapes make the JSON of some texts several times longer than the texts. */
export const MAX_CANONICAL_BYTES = 128 * MB;
export const MAX_DOCUMENTS = 20_000;
/** Past the limit of a snapshot, so that a caller can still choose among the files. */
export const MAX_FOUND_FILES = 2 * MAX_DOCUMENTS;
export const MAX_NAME_BYTES = 1024;
/** Of paths, names or patterns: how many in one list, and how long each. */
export const MAX_LIST_ITEMS = 50_000;
export const MAX_PATTERN_LENGTH = 4096;
/** Colony's limit, kept on every back end so that any vault can be copied to any other. */
export const MAX_FILE_BYTES = 1_000_000;
/** What a 255-character file name leaves for the label. */
export const MAX_LABEL_LENGTH = 206;
/** A whole answer, with `brief`. */
export const MAX_BRIEF_BYTES = 8000;

export function sizeOf(things: Iterable<{ size: number }>): number {
  let total = 0;
  for (const { size } of things) total += size;
  return total;
}

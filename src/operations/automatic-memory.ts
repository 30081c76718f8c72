import { hasCode } from "../errors.js";
import type { MemoryFolder } from "../files/memory-folder.js";
import { TEXT_EXTENSIONS } from "../files/names.js";
import type { SourceOptions } from "../files/read-sources.js";
import { MB } from "../limits.js";
import type { Context } from "./context.js";
import { documentsOnDisk, sourceAt } from "./folders.js";

/** What files other than notes may take of Colony's 10 MB, where history needs room for several copies. */
const OTHER_TYPES_ON_COLONY = 2 * MB;

/** What an automatic backup takes. Undefined if there is no such folder. */
export async function memoryIn(
  folder: MemoryFolder,
  context: Context,
  more: Pick<SourceOptions, "tidy" | "known"> = {},
) {
  if (!folder.exists()) return undefined;
  const room = context.settings.vault.kind === "colony" ? OTHER_TYPES_ON_COLONY : undefined;
  const options = { source: await sourceAt(context, [folder.path]), boundary: folder.path, mayBeEmpty: true, ...more };
  try {
    return await documentsOnDisk(folder.sources, context, {
      ...options,
      surplus: (files) => folder.surplus(files, room),
    });
  } catch (error) {
    if (folder.typesAreGiven || !hasCode(error, "INPUT_TOO_LARGE")) throw error;
    // Too many files even to choose among, as in a workspace with large checkouts.
    const notes = await documentsOnDisk({ ...folder.sources, extensions: TEXT_EXTENSIONS }, context, options);
    context.warn("SKIPPED_FILE", `Only ${TEXT_EXTENSIONS.join(" ")} files are taken. ${error.message}`);
    return notes;
  }
}

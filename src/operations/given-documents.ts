import { invalidArguments, quote } from "../errors.js";
import { ownPathsOf } from "../files/own-paths.js";
import type { FolderContent, Sources } from "../files/read-sources.js";
import { checkDocuments, type Documents } from "../format/documents.js";
import type { Context } from "./context.js";

/** The `documents` argument, checked. */
export function givenDocuments(given: Record<string, unknown>): Documents {
  const documents = new Map<string, string>();
  for (const [name, text] of Object.entries(given)) {
    if (typeof text !== "string") {
      const advice = text === null ? " null removes a document only in a backup with merge." : "";
      throw invalidArguments(`documents: the text of ${quote(name)} must be a string.${advice}`);
    }
    documents.set(name, text);
  }
  checkDocuments(documents);
  return documents;
}

/** The documents that the `from` argument names. */
export async function documentsOnDisk(
  sources: Sources,
  context: Context,
  { mayBeEmpty = false } = {},
): Promise<FolderContent> {
  const { readSources } = await import("../files/read-sources.js");
  const { cacheDir } = context.settings;
  const ownPaths = ownPathsOf(context.options);
  const { warn, progress } = context;
  return readSources(sources, { boundary: context.boundary(), ownPaths, cacheDir, mayBeEmpty, warn, progress });
}

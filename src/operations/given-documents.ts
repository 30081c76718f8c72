import { invalidArguments, quote } from "../errors.js";
import type { FolderContent, SourceOptions, Sources } from "../files/read-sources.js";
import { checkDocuments, type Documents } from "../format/documents.js";
import type { Context } from "./context.js";
import type { SourceFolder } from "./source-at.js";

interface DiskOptions extends Partial<Pick<SourceOptions, "boundary" | "mayBeEmpty" | "surplus" | "tidy">> {
  source: SourceFolder | undefined;
}

/** The `documents` argument, checked. */
export function givenDocuments(given: Record<string, unknown>): Documents {
  const documents = new Map<string, string>();
  // Object.entries takes several times as long on a large object.
  for (const name of Object.keys(given)) {
    const text = given[name];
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
  { source, boundary = context.boundary(), ...more }: DiskOptions,
): Promise<FolderContent> {
  const [{ readSources }, { ownPathsOf }] = await Promise.all([
    import("../files/read-sources.js"),
    import("../files/own-paths.js"),
  ]);
  const { warn, progress, settings, options } = context;
  return readSources(
    { ...sources, exclude: [...(source?.exclude ?? []), ...(sources.exclude ?? [])] },
    {
      layout: source?.layout,
      boundary,
      ownPaths: ownPathsOf(options),
      cacheDir: settings.cacheDir,
      ...more,
      warn,
      progress,
    },
  );
}

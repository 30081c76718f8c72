import { quote } from "../errors.js";
import type { FolderContent, Sources } from "../files/read-sources.js";
import { checkDocuments, type Documents } from "../format/documents.js";
import type { JsonObject } from "../format/json.js";
import { invalidArguments } from "./arguments.js";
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
  const { dataDir, cacheDir, vault } = context.settings;
  const ownFolders = [dataDir, cacheDir, ...(vault.kind === "folder" ? [vault.path] : [])];
  const { warn, progress } = context;
  return readSources(sources, { boundary: boundaryOf(context), ownFolders, cacheDir, mayBeEmpty, warn, progress });
}

/** The folder that paths must stay within. A model may have written a request; a person wrote a command. */
export function boundaryOf({ origin, settings }: Context): string | undefined {
  return origin === "request" ? settings.memoryDir : undefined;
}

/** Refuses arguments that would have no effect without `needed`, rather than let the caller count on them. */
export function refuseWithout(needed: string, args: JsonObject, dependents: string[]): void {
  const stray = args[needed] === undefined && dependents.find((name) => [args[name]].flat().some(Boolean));
  if (stray) throw invalidArguments(`${stray} works only together with ${needed}.`);
}

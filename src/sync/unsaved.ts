// Edits that the vault does not have yet.
import { byCodePoint } from "../format/json.js";
import type { Repository } from "../repository/store.js";
import { differing, NO_FILES } from "./files.js";
import { readFolder } from "./folder.js";
import { ourSide } from "./holds.js";
import type { SyncSource } from "./source.js";
import { afterWriting, newState } from "./state.js";
import { stateFileOf } from "./state-file.js";

/** The files that changed since the folder last agreed with the vault. It makes no request. */
export async function unsavedNames(repository: Repository, source: SyncSource, ownPaths?: string[]): Promise<string[]> {
  const folder = await readFolder(source, { cacheDir: repository.cacheDir, ownPaths });
  const loaded = await stateFileOf(repository, source).load(folder.onDisk);
  const state = afterWriting(loaded ?? newState(), folder);
  return differing(state.base ?? NO_FILES, ourSide(state, folder, false).ours).sort(byCodePoint);
}

import { renameSync, rmSync, type Stats, statSync } from "node:fs";
import { dirname } from "node:path";
import { bestEffort, fileError } from "../errors.js";
import { flushFolder } from "../local/private-file.js";
import { ownerOf } from "./destinations.js";
import { stagedName, stageFile } from "./staging.js";

export interface Replacement {
  /** In a folder that exists, with every link resolved. */
  path: string;
  bytes: Buffer;
  existing: Stats | undefined;
}

/** For a few files that belong together: each is staged before the first is renamed, so one that fails changes none. */
export function replaceFiles(replacements: Replacement[]): void {
  const files = replacements.map((file) => ({
    ...file,
    staged: stagedName(file.path),
  }));
  let current = "";
  let replaced = 0;
  try {
    for (const file of files) {
      current = file.path;
      const { staged, bytes, existing } = file;
      const owner = existing ?? ownerOf(statSync(dirname(staged)));
      stageFile(staged, [bytes], { mode: existing && existing.mode & 0o777, owner, durable: true });
    }
    for (const { staged, path } of files) {
      current = path;
      renameSync(staged, path);
      replaced++;
    }
  } catch (error) {
    for (const { staged } of files.slice(replaced)) bestEffort(() => rmSync(staged, { force: true }));
    const failure = fileError("write", current, error);
    throw failure.retold(`${failure.message} ${replaced} of ${files.length} files were written.`);
  }
  // Some network and shared file systems cannot sync a folder.
  for (const folder of new Set(files.map(({ path }) => dirname(path)))) bestEffort(() => flushFolder(folder));
}

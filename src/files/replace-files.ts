import {
  closeSync,
  fchmodSync,
  fchownSync,
  fsyncSync,
  mkdirSync,
  openSync,
  renameSync,
  rmSync,
  type Stats,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import { randomHex } from "../crypto/hash.js";
import { fileError } from "../errors.js";
import { bestEffort, syncFolder } from "../local/private-file.js";
import { isSecretName } from "./secrets.js";
import { STAGED_SUFFIX } from "./staging.js";

export interface Replacement {
  /** With every link resolved. */
  path: string;
  bytes: Buffer;
  existing: Stats | undefined;
}

/** Stages every file before it renames the first, so that a full disk or a locked folder changes none. */
export function replaceFiles(replacements: Replacement[], progress: (step: string) => void): void {
  const files = replacements.map((file) => ({
    ...file,
    staged: join(dirname(file.path), `.${randomHex(6)}${STAGED_SUFFIX}`),
  }));
  let current = "";
  let replaced = 0;
  try {
    for (const [index, file] of files.entries()) {
      progress(`Writing file ${index + 1} of ${files.length}`);
      current = file.path;
      stage(file.staged, file);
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
  for (const folder of new Set(files.map(({ path }) => dirname(path)))) bestEffort(() => syncFolder(folder));
}

function stage(staged: string, { path, bytes, existing }: Replacement): void {
  mkdirSync(dirname(staged), { recursive: true });
  const secret = isSecretName(basename(path));
  const descriptor = openSync(staged, "wx", existing || secret ? 0o600 : 0o666);
  try {
    writeFileSync(descriptor, bytes);
    if (existing) {
      // A boot script that runs as root must not take the agent's files from it.
      bestEffort(() => fchownSync(descriptor, existing.uid, existing.gid));
      fchmodSync(descriptor, existing.mode & 0o777);
    }
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

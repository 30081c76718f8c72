// The files that an automatic restore replaced. They may be the only copies, so nothing but a purge removes them.

import { existsSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import { onFile } from "../errors.js";
import { removeIfEmpty } from "../files/paths.js";
import type { Documents } from "../format/documents.js";
import { type LocalPurge, Redactor } from "../format/redact.js";
import { writePrivateFile } from "../local/private-file.js";
import { bytesOf, documentOf } from "../text/binary-form.js";

const folderOf = (dataDir: string, label: string): string => join(dataDir, "replaced", label);

/** Returns the folder that they are in. */
export function keepReplaced(dataDir: string, label: string, documents: Documents, now: Date): string {
  const folder = join(folderOf(dataDir, label), now.toISOString().replaceAll(":", ""));
  onFile("write", folder, () => writeAll(folder, documents));
  return folder;
}

export function purgeReplaced(dataDir: string, label: string, purge: LocalPurge): void {
  const top = folderOf(dataDir, label);
  onFile("erase from", top, () => {
    for (const time of existsSync(top) ? readdirSync(top) : []) purgeFolder(join(top, time), purge);
  });
}

function purgeFolder(folder: string, { namesAmong, text }: LocalPurge): void {
  const names = readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((name) => statSync(join(folder, name)).isFile())
    .map((name) => name.replaceAll(sep, "/"));
  const documents = new Map(names.map((name) => [name, documentOf(readFileSync(join(folder, name)))]));
  const purged = new Redactor({ names: new Set(namesAmong(new Set(names))), text }).content({ documents });
  if (!purged) return;
  writeAll(folder, purged.documents);
  for (const name of names.filter((old) => !purged.documents.has(old))) {
    rmSync(join(folder, name));
    // A folder's name may hold the text too.
    removeIfEmpty(dirname(join(folder, name)), folder);
  }
}

function writeAll(folder: string, documents: Documents): void {
  for (const [name, document] of documents) writePrivateFile(join(folder, name), bytesOf(document), { durable: true });
}

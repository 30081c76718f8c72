// Apart from the index's code, so that what erases from a label can drop its index without loading SQLite.
import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { shortHash } from "../../crypto/hash.js";
import { onFile } from "../../errors.js";

const FOLDER = "passages";
const folderOf = (cacheDir: string, label: string): string => join(cacheDir, FOLDER, shortHash(label));

export function passagesPath(cacheDir: string, label: string, vaultId: string): string {
  return join(folderOf(cacheDir, label), `${shortHash(vaultId)}.db`);
}

export function allPassagesPaths(cacheDir: string): string[] {
  const folder = join(cacheDir, FOLDER);
  const names = existsSync(folder) ? readdirSync(folder, { recursive: true, encoding: "utf8" }) : [];
  return names.filter((name) => name.endsWith(".db")).map((name) => join(folder, name));
}

/** For every vault, since one may have been reached by several names. The next recall over files makes it anew. */
export function dropPassages(cacheDir: string, label: string): void {
  onFile("remove", folderOf(cacheDir, label), () =>
    rmSync(folderOf(cacheDir, label), { recursive: true, force: true }),
  );
}

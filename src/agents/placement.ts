// The files of this package that are copied to a runtime.
import { existsSync, lstatSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { sha256Hex } from "../crypto/hash.js";
import { ColonyMemoryError, onFile, quoteSome } from "../errors.js";
import { replaceFiles } from "../files/replace-files.js";
import { makeFolder, objectIn } from "../local/private-file.js";
import { SKILL } from "./runtimes/folders.js";

/** Files of ours that go into one folder. */
export interface Placement {
  folder: string;
  files: Map<string, string>;
}

/** The hash of each file that was installed, which tells an older release's file from somebody's own. */
const RECEIPT = ".colony-memory-install.json";

/** Writes all of the files, or none if one would replace what we did not write. */
export function placeFiles(folder: string, files: Map<string, string>): { written: string[]; unchanged: string[] } {
  const receipt = objectIn(join(folder, RECEIPT));
  const [written, unchanged, foreign]: [string[], string[], string[]] = [[], [], []];
  for (const [name, content] of files) {
    const present = hashOf(join(folder, name));
    if (present === sha256Hex(content)) unchanged.push(name);
    else (present === undefined || present === receipt[name] ? written : foreign).push(name);
  }
  if (foreign.length > 0) {
    const problem = `In ${JSON.stringify(folder)}, install did not write ${quoteSome(foreign)}, or they were edited since.`;
    throw new ColonyMemoryError("CONFLICT", `${problem} Nothing was written. Move them away, and run this again.`);
  }
  const hashes = JSON.stringify(Object.fromEntries([...files].map(([name, content]) => [name, sha256Hex(content)])));
  onFile("create", folder, () => makeFolder(folder));
  const changed = [...files].filter(([name]) => written.includes(name));
  if (JSON.stringify(receipt) !== hashes) changed.push([RECEIPT, hashes]);
  replaceFiles(
    changed.map(([name, content]) => ({ path: join(folder, name), bytes: Buffer.from(content), existing: undefined })),
  );
  return { written, unchanged };
}

/** Undefined if nothing is there. A link or a folder matches no hash. */
function hashOf(path: string): string | undefined {
  return onFile("read", path, () => {
    const stats = lstatSync(path, { throwIfNoEntry: false });
    return stats && (stats.isFile() ? sha256Hex(readFileSync(path)) : "not a file");
  });
}

export function skillIn(skills: string): Placement {
  return { folder: join(skills, SKILL), files: shipped(".", ["SKILL.md"]) };
}

export function pluginFiles(folder: "hermes" | "openclaw"): Map<string, string> {
  const names = readdirSync(join(packageRoot(), folder)).filter((name) => /\.(py|yaml|json|js)$/.test(name));
  return shipped(folder, names);
}

export const executableIn = (root: string): string => join(root, "bin", "colony-memory.js");
export const turnEndIn = (root: string): string => join(root, "dist", "bundle", "turn-end.cjs");

function shipped(folder: string, names: string[]): Map<string, string> {
  return new Map(names.map((name) => [name, readFileSync(join(packageRoot(), folder, name), "utf8")]));
}

/** The bundle and the source lie at different depths, and in the bundle `import.meta.url` is a path. */
export function packageRoot(): string {
  let folder = dirname(import.meta.url.startsWith("file:") ? fileURLToPath(import.meta.url) : import.meta.url);
  while (!existsSync(join(folder, "skill.json")) && folder !== dirname(folder)) folder = dirname(folder);
  return folder;
}

// What a source would give to the vault, and what it would not.
import { existsSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { homeFolder } from "../config/paths.js";
import type { Source } from "../config/sources.js";
import type { VaultTarget } from "../config/vault-target.js";
import { scanFolder } from "../files/scan.js";
import { totalSize } from "../files/sizes.js";
import { counted, size } from "../text/amounts.js";
import { folderOf } from "./sources.js";

export interface Survey {
  label: string;
  files: number;
  bytes: number;
  /** At the top of the folder, all that is not taken. Below it, what the filters leave out. */
  left_out: string[];
}

export const SAME_DISK =
  "The vault is on the same disk as the memory. It undoes a bad edit, but would be lost with this machine.";
const LEFT_OUT_SHOWN = 8;

export function survey(source: Source, ownPaths: string[]): Survey {
  const { label, dir, exclude, layout } = folderOf(source);
  if (!existsSync(dir)) return { label, files: 0, bytes: 0, left_out: [] };
  const notMemory = new Set<string>();
  const takes = (path: string): boolean => {
    const isTaken = layout.takes(path);
    if (!isTaken && !path.slice(0, -1).includes("/")) notMemory.add(path);
    return isTaken;
  };
  const { files, leftOut } = scanFolder(dir, { exclude, takes, ownPaths, boundary: dir });
  // What a user may not expect comes first, as a long list is cut.
  const left_out = [...leftOut.map(({ name }) => name), ...notMemory];
  return { label, files: files.length, bytes: totalSize(files), left_out };
}

export function describeSurvey(dir: string, { label, files, bytes, left_out: names }: Survey): string[] {
  const more = names.length > LEFT_OUT_SHOWN ? ` and ${names.length - LEFT_OUT_SHOWN} more` : "";
  const leftOut = `  left out: ${names.slice(0, LEFT_OUT_SHOWN).join(", ")}${more}`;
  return [`${label}: ${counted(files, "file")}, ${size(bytes)}, in ${dir}`, ...(names.length > 0 ? [leftOut] : [])];
}

export function sharesDisk(vault: VaultTarget, sources: Source[]): boolean {
  if (vault.kind !== "folder") return false;
  return [homeFolder(), ...sources.map(({ dir }) => dir)].some((dir) => deviceOf(dir) === deviceOf(vault.path));
}

function deviceOf(path: string): number {
  return existsSync(path) || dirname(path) === path ? statSync(path).dev : deviceOf(dirname(path));
}

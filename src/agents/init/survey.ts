// What a source would give to the vault, and what it would not.

import { accessSync, constants, existsSync, statSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import { homeFolder } from "../../config/paths.js";
import type { Source } from "../../config/sources.js";
import type { VaultTarget } from "../../config/vault-target.js";
import { bestEffort } from "../../errors.js";
import type { LeftOut, Reason } from "../../files/left-out.js";
import { realLocation } from "../../files/paths.js";
import { scanFolder } from "../../files/scan.js";
import { sizeOf } from "../../limits.js";
import { counted, size } from "../../text/amounts.js";
import { laidOut } from "../sources.js";

export interface Survey {
  label: string;
  dir: string;
  files: number;
  bytes: number;
  /** At the top of the folder, all that is not taken. Below it, what the filters leave out. */
  left_out: string[];
  /** What belongs to the memory, and yet would be lost. */
  not_protected: { name: string; reason: string }[];
}

const LEFT_OUT_SHOWN = 8;
/** The reasons for which nobody meant a file to be left out. */
const GAPS: Partial<Record<Reason, string>> = {
  "link out": "a link out of this source: protect the folder that it leads to, with init --add FOLDER",
  "folder link": "a link to a folder that is left out: protect that folder, with init --add FOLDER",
  "bad name": "a name that cannot be stored: rename it",
  unreadable: "cannot be read: check its permissions",
};
const LINKS: Reason[] = ["link out", "folder link"];

export function survey(sources: Source[], ownPaths: string[]): Survey[] {
  const scans = sources.map((source) => scanOf(source, ownPaths));
  const taken = scans.flatMap(({ files }) => files.map(({ path }) => path + sep));
  return scans.map(({ label, dir, files, leftOut, notMemory }) => {
    const leadsToSource = ({ name }: LeftOut): boolean => {
      const end = realLocation(join(dir, name)) + sep;
      return taken.some((path) => path.startsWith(end));
    };
    const closed = files.filter(({ path }) => !bestEffort(() => accessSync(path, constants.R_OK) ?? true));
    const gaps = [
      ...leftOut.filter((entry) => GAPS[entry.reason] && !(LINKS.includes(entry.reason) && leadsToSource(entry))),
      ...closed.map(({ name }): LeftOut => ({ name, reason: "unreadable" })),
    ];
    // What a user may not expect comes first, as a long list is cut.
    const left_out = [...leftOut.map(({ name }) => name), ...notMemory];
    return {
      label,
      dir,
      files: files.length,
      bytes: sizeOf(files),
      left_out,
      not_protected: gaps.map(({ name, reason }) => ({ name, reason })),
    };
  });
}

function scanOf(source: Source, ownPaths: string[]) {
  const { label, dir, exclude, layout } = laidOut(source);
  const notMemory = new Set<string>();
  const takes = (path: string): boolean => {
    const isTaken = layout.takes(path);
    if (!isTaken && !path.slice(0, -1).includes("/")) notMemory.add(path);
    return isTaken;
  };
  const { files = [], leftOut = [] } = existsSync(dir)
    ? scanFolder(dir, { exclude, takes, ownPaths, boundary: dir })
    : {};
  return { label, dir, files, leftOut, notMemory };
}

export function describeSurvey({ label, dir, files, bytes, left_out, not_protected: gaps }: Survey): string[] {
  const lines = [`${label}: ${counted(files, "file")}, ${size(bytes)}, in ${dir}`];
  const expected = left_out.filter((name) => !gaps.some((gap) => gap.name === name));
  if (expected.length > 0) lines.push(`  left out: ${firstFew(expected)}`);
  for (const [reason, advice] of Object.entries(GAPS)) {
    const names = gaps.filter((gap) => gap.reason === reason).map(({ name }) => name);
    if (names.length > 0) lines.push(`  NOT PROTECTED: ${firstFew(names)} (${advice})`);
  }
  return lines;
}

function firstFew(names: string[]): string {
  const more = names.length > LEFT_OUT_SHOWN ? ` and ${names.length - LEFT_OUT_SHOWN} more` : "";
  return names.slice(0, LEFT_OUT_SHOWN).join(", ") + more;
}

export function sharesDisk(vault: VaultTarget, sources: Source[]): boolean {
  if (vault.kind !== "folder") return false;
  return [homeFolder(), ...sources.map(({ dir }) => dir)].some((dir) => deviceOf(dir) === deviceOf(vault.path));
}

function deviceOf(path: string): number {
  return existsSync(path) || dirname(path) === path ? statSync(path).dev : deviceOf(dirname(path));
}

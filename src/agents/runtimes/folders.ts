// What the runtimes share in finding their folders, and in saying what to take from them.

import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { variable } from "../../config/options.js";
import { expandPath, homeFolder } from "../../config/paths.js";
import { type Layout, PLAIN_LAYOUT } from "../../files/layout.js";
import { IGNORE_FILE } from "../../files/patterns.js";
import { entriesOf } from "../../local/private-file.js";

export const SKILL = "colony-memory";

export function folderSetBy(name: string): string | undefined {
  const given = variable(name);
  return given && expandPath(given);
}

export const inHome = (...names: string[]): string => join(homeFolder(), ...names);

export function onPath(command: string): string[] {
  const names = process.platform === "win32" ? [`${command}.exe`, `${command}.cmd`] : [command];
  const folders = variable("PATH")?.split(delimiter).filter(Boolean) ?? [];
  return folders.flatMap((folder) => names.map((name) => join(folder, name))).filter((path) => existsSync(path));
}

/**
 * Takes only `wanted`, since credentials and transcripts lie beside the memory under names that change.
 * A pattern that ends in a slash means all within that folder, and `*` may start a name.
 */
export function only(wanted: string[], except?: RegExp): Layout {
  const patterns = [...wanted, IGNORE_FILE].map((pattern) => pattern.split("/"));
  const takes = (path: string): boolean =>
    !except?.test(path) && !isOurSkill(path) && patterns.some((pattern) => leadsTo(path.split("/"), pattern));
  return { ...PLAIN_LAYOUT, takes, pathOf: (name) => (takes(name) ? name : undefined) };
}

/** A folder that holds only skills. */
export const SKILLS_LAYOUT: Layout = only(["*/"], new RegExp(`^(${SKILL}/|\\.)`));

export const holdsSkills = (folder: string): boolean =>
  entriesOf(folder).some((name) => SKILLS_LAYOUT.takes(`${name}/`));

/** Each machine has that of its own release. */
const isOurSkill = (path: string): boolean => path.startsWith(`skills/${SKILL}/`);

/** The last segment of a folder's path is empty. */
function leadsTo(path: string[], pattern: string[]): boolean {
  for (const [index, segment] of path.entries()) {
    const wanted = pattern[index];
    if (wanted === undefined) return false;
    if (wanted === "" || segment === "") return true;
    if (wanted.startsWith("*") ? !segment.endsWith(wanted.slice(1)) : segment !== wanted) return false;
  }
  // A link may stand where a wanted folder would.
  return !pattern[path.length];
}

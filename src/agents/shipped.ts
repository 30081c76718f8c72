// The files of this package that are copied to a runtime.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { SKILL } from "./runtimes/folders.js";
import type { Placement } from "./runtimes/runtime.js";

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

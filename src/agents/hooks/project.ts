import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { homeFolder } from "../../config/paths.js";

/** The scope of a session's facts: its repository's name, else its folder's. A path would differ between machines. */
export function projectAt(folder: string): string | undefined {
  // A home may be a repository of dotfiles, which is not the project.
  for (let root = folder; root !== dirname(root) && root !== homeFolder(); root = dirname(root)) {
    if (existsSync(join(root, ".git"))) return basename(root);
  }
  return basename(folder) || undefined;
}

import { readlinkSync, realpathSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { bestEffort, systemCode } from "../errors.js";
import { isWithin, realLocation } from "./paths.js";

/** Where a link ends. Undefined if it is broken, or loops. */
export function endOf(path: string): string | undefined {
  try {
    return realpathSync.native(path);
  } catch (error) {
    if (["ENOENT", "ENOTDIR", "ELOOP"].includes(systemCode(error) ?? "")) return undefined;
    throw error;
  }
}

/** A link's own words. */
export function targetOf(path: string): string {
  return readlinkSync(path).replaceAll(sep, "/");
}

/** Whether a link at `path` with these words would stay within `root`. Both are real paths. */
export function staysWithin(root: string, path: string, target: string): boolean {
  const [, climb = "", rest = ""] = /^((?:\.\.?(?:\/|$))*)(.*)$/s.exec(target) ?? [];
  // A `..` after a name could climb out through that name, if it is a link too.
  if (target === "" || /^(\/|[a-z]:)|[\\\0]/i.test(rest) || rest.split("/").includes("..")) return false;
  const start = join(dirname(path), climb);
  return isWithin(root, start) && bestEffort(() => isWithin(root, realLocation(join(start, rest)))) === true;
}

/** What to store for a link within `root` that ends at `real`: its own words, if they would hold on any machine. */
export function portableTarget(root: string, path: string, real: string): string {
  const target = targetOf(path);
  const folder = dirname(join(dirname(path), target));
  if (staysWithin(root, path, target) && (!isWithin(root, folder) || realLocation(folder) === folder)) return target;
  return relative(dirname(path), real).replaceAll(sep, "/") || ".";
}

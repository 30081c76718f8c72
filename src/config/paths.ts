import { homedir } from "node:os";
import { join, resolve } from "node:path";
import type { Options } from "./variables.js";

/** An absolute path, with `~` meaning what it means in a shell. */
export function expandPath(path: string): string {
  return resolve(/^~(?=$|[/\\])/.test(path) ? join(homedir(), path.slice(1)) : path);
}

export function stateFolders(options: Options): { dataDir: string; cacheDir: string } {
  const { home, xdgDataHome, xdgCacheHome, localAppData } = options;
  if (home) return { dataDir: expandPath(home), cacheDir: join(expandPath(home), "cache") };
  const under = (given: string | undefined, usual: string): string =>
    join(given || join(homedir(), usual), "colony-memory");
  if (process.platform === "win32") {
    const dataDir = under(localAppData, "AppData/Local");
    return { dataDir, cacheDir: join(dataDir, "cache") };
  }
  const mac = process.platform === "darwin";
  return {
    dataDir: under(xdgDataHome, mac ? "Library/Application Support" : ".local/share"),
    cacheDir: under(xdgCacheHome, mac ? "Library/Caches" : ".cache"),
  };
}

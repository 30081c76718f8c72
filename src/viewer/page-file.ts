import { spawn } from "node:child_process";
import { rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { fileError, invalidArguments, quote } from "../errors.js";
import { writePrivateFile } from "../local/private-file.js";

const OPENERS: Partial<Record<NodeJS.Platform, string>> = { darwin: "open", win32: "explorer.exe" };

/** Where a label's page goes unless the user names a place. Each takes the place of the last, and `purge` removes it. */
export function defaultPagePath(dataDir: string, label: string): string {
  return join(dataDir, "views", `${label}.html`);
}

export function removeDefaultPage(dataDir: string, label: string): void {
  const path = defaultPagePath(dataDir, label);
  try {
    rmSync(path, { force: true });
  } catch (error) {
    throw fileError("remove", path, error);
  }
}

export function writePage(path: string, page: string): void {
  try {
    const existing = statSync(path, { throwIfNoEntry: false });
    if (existing && !(existing.isFile() && (existing.size === 0 || /\.html?$/i.test(path)))) {
      throw invalidArguments(`${quote(path)} exists, and is not a page. Give out a name that ends in .html.`);
    }
    writePrivateFile(path, page);
  } catch (error) {
    throw fileError("write", path, error);
  }
}

/** A machine without a browser is no fault: the path is printed too. */
export function openInBrowser(path: string): void {
  const opener = spawn(OPENERS[process.platform] ?? "xdg-open", [path], { detached: true, stdio: "ignore" });
  opener.on("error", () => undefined).unref();
}

import { rmSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { bestEffort, systemCode } from "../errors.js";
import { createPrivateFile, makePrivateFolder, textIn } from "./private-file.js";
import { isRunning } from "./process.js";

const PATIENCE_MS = 10_000;
/** Its owner writes its process id right after making the file. */
const BLANK_MS = 500;

/** Lets writers on one machine take turns, to spare them retries. Nothing may rely on it: it gives up, or is broken. */
export async function withCourtesyLock<T>(path: string, work: () => Promise<T>, patienceMs = PATIENCE_MS): Promise<T> {
  const held = await acquire(path, patienceMs);
  try {
    return await work();
  } finally {
    if (held) bestEffort(() => rmSync(path));
  }
}

async function acquire(path: string, patienceMs: number): Promise<boolean> {
  const start = performance.now();
  for (;;) {
    try {
      makePrivateFolder(dirname(path));
      createPrivateFile(path, String(process.pid));
      return true;
    } catch (error) {
      if (systemCode(error) !== "EEXIST" || !bestEffort(() => statSync(dirname(path)).isDirectory())) return false;
    }
    const waited = performance.now() - start;
    const owner = textIn(path);
    if (waited > patienceMs || (owner ? !isRunning(Number(owner)) : owner === "" && waited > BLANK_MS)) {
      bestEffort(() => rmSync(path));
      if (waited > patienceMs) return false;
    }
    await sleep(5 + Math.random() * 20);
  }
}

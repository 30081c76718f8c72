// The flock(2) that other programs take. Node has no call for it.

import { spawnSync } from "node:child_process";
import { closeSync, constants, openSync } from "node:fs";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { bestEffort, contended, fileError, quote, systemCode } from "../errors.js";
import { createPrivateFile, makeFolder } from "./private-file.js";

const PATIENCE_MS = 5000;
const RETRY_MS = 50;
/** macOS takes the lock as it opens the file. */
const O_EXLOCK = 0x20;
/** Where a hook with no PATH finds the tool. */
const FLOCK_TOOLS = ["/usr/bin/flock", "/bin/flock", "flock"];

/** On Windows, and without flock(1), the work is done unlocked. */
export async function withFileLock<T>(path: string, work: () => T): Promise<T> {
  if (process.platform === "win32") return work();
  for (let waited = 0; waited < PATIENCE_MS; waited += RETRY_MS) {
    const descriptor = tryLock(path);
    if (descriptor !== undefined) {
      try {
        return await work();
      } finally {
        closeSync(descriptor);
      }
    }
    await sleep(RETRY_MS);
  }
  throw contended(`Another program holds ${quote(path)}.`);
}

function tryLock(path: string): number | undefined {
  const onOpening = process.platform === "darwin";
  let descriptor: number;
  try {
    makeFolder(dirname(path));
    // A lock that root made for itself would shut its owner out for good.
    bestEffort(() => createPrivateFile(path, ""));
    descriptor = openSync(
      path,
      constants.O_RDWR | constants.O_CREAT | (onOpening ? O_EXLOCK | constants.O_NONBLOCK : 0),
    );
  } catch (error) {
    if (systemCode(error) === "EAGAIN") return undefined;
    throw fileError("lock", path, error);
  }
  if (onOpening || lockByTool(descriptor)) return descriptor;
  closeSync(descriptor);
  return undefined;
}

/** The lock belongs to the open file, so it outlives the tool. Its exit code is 1 if the lock is taken. */
function lockByTool(descriptor: number): boolean {
  for (const tool of FLOCK_TOOLS) {
    const { error, status } = spawnSync(tool, ["-n", "3"], { stdio: ["ignore", "ignore", "ignore", descriptor] });
    if (!error) return status !== 1;
  }
  return true;
}

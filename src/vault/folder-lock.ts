import { existsSync, readdirSync, renameSync, rmdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { randomHex } from "../crypto/hash.js";
import { bestEffort, systemCode } from "../errors.js";
import { createPrivateFolder, createSynced } from "../local/private-file.js";
import { isRunning } from "../local/process.js";

/*
 * Node has no flock, and a lock that is broken by guesswork is not safe. So the lock is a folder that holds its
 * owner's staged file, and the owner commits by renaming that file out of it. Breaking the lock deletes the
 * file, which makes the commit fail. A wrong guess that the owner is dead costs it a retry, never a lost update.
 */

const LOCK = ".lock";
const STAGING = ".staging-";
/** A live owner holds the lock for a read and a rename. */
const PATIENCE_MS = 3000;
const MAX_ATTEMPTS = 50;

/** Runs `commit` alone among all processes, with the path of a synced file that holds `content`. */
export async function withStagedFile<T>(folder: string, content: string, commit: (staged: string) => T): Promise<T> {
  const lock = join(folder, LOCK);
  for (let attempt = 1; ; attempt++) {
    const owner = `${process.pid}-${randomHex(8)}`;
    const staging = join(folder, STAGING + owner);
    createPrivateFolder(staging);
    try {
      createSynced(join(staging, owner), content);
      await acquire(staging, lock);
      return commit(join(lock, owner));
    } catch (error) {
      const lockWasBroken = systemCode(error) === "ENOENT";
      if (!lockWasBroken || attempt === MAX_ATTEMPTS) throw error;
    } finally {
      rmSync(staging, { recursive: true, force: true });
      rmSync(join(lock, owner), { force: true });
      bestEffort(() => rmdirSync(lock));
    }
  }
}

/** Removes what killed writers left, since it may hold text that was erased since. */
export function sweepStaging(folder: string): void {
  for (const name of readdirSync(folder)) {
    if (name.startsWith(STAGING) && !isRunning(Number.parseInt(name.slice(STAGING.length), 10))) {
      bestEffort(() => rmSync(join(folder, name), { recursive: true, force: true }));
    }
  }
}

async function acquire(staging: string, lock: string): Promise<void> {
  let watched: { owner: string | undefined; since: number } | undefined;
  for (;;) {
    try {
      // Fails while the lock holds a file.
      return renameSync(staging, lock);
    } catch (error) {
      const code = systemCode(error);
      const held = code === "ENOTEMPTY" || code === "EEXIST" || (code === "EPERM" && existsSync(lock));
      if (!held) throw error;
    }
    const owner = bestEffort(() => readdirSync(lock)[0]);
    if (!watched || watched.owner !== owner) watched = { owner, since: performance.now() };
    const impatient = performance.now() - watched.since > PATIENCE_MS;
    if (owner === undefined) {
      // Windows cannot rename over an empty folder.
      if (impatient) rmdirSync(lock);
      else bestEffort(() => rmdirSync(lock));
    } else if (impatient || !isRunning(Number.parseInt(owner, 10))) {
      rmSync(join(lock, owner), { force: true });
    }
    await sleep(1 + Math.random() * 4);
  }
}

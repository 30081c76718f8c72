import { closeSync, fsyncSync, mkdirSync, openSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";

/** Creates a new 0600 file, and has it on the disk before returning. */
export function createSynced(path: string, content: string | Uint8Array): void {
  const descriptor = openSync(path, "wx", 0o600);
  try {
    writeFileSync(descriptor, content);
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** Makes a rename or a removal in this folder survive a power cut. Windows cannot sync a folder. */
export function syncFolder(path: string): void {
  if (process.platform === "win32") return;
  const descriptor = openSync(path, "r");
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

export function makePrivateFolder(path: string): void {
  mkdirSync(path, { recursive: true, mode: 0o700 });
}

/** Replaces a 0600 file atomically. Without `durable`, a power cut may leave it empty, which suits a cache. */
export function writePrivateFile(path: string, content: string | Uint8Array, { durable = false } = {}): void {
  makePrivateFolder(dirname(path));
  const staged = `${path}.${process.pid}-${Math.random().toString(36).slice(2)}.tmp`;
  try {
    if (durable) createSynced(staged, content);
    else writeFileSync(staged, content, { mode: 0o600, flag: "wx" });
    renameSync(staged, path);
  } catch (error) {
    rmSync(staged, { force: true });
    throw error;
  }
  if (durable) syncFolder(dirname(path));
}

/** For work whose failure only costs speed. */
export function bestEffort<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

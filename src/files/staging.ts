import {
  closeSync,
  fchmodSync,
  fchownSync,
  fsync,
  fsyncSync,
  futimesSync,
  lstatSync,
  openSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join, sep } from "node:path";
import { promisify } from "node:util";
import { bestEffort } from "../errors.js";
import { entriesOf } from "../local/private-file.js";
import { isRunning } from "../local/process.js";

/** Ends the name of a file that is still being written. */
const STAGED_SUFFIX = ".colony-memory-tmp";
/** After this long, the process that has the writer's id is another one. */
const ABANDONED_MS = 10 * 60_000;
/** From this many files on, one flush of the whole disk is much the cheaper. */
const MANY_FILES = 256;
const FLUSHES_AT_ONCE = 16;

export interface Owner {
  uid: number;
  gid: number;
}

export interface Staging {
  /** Without one, the umask decides. */
  mode?: number | undefined;
  mtime?: number | undefined;
  owner?: Owner | undefined;
  /** Flush it at once. Many files are better flushed together. */
  durable?: boolean;
}

const run = Math.random().toString(36).slice(2, 10);
let count = 0;

/** A new name beside `path`, which tells who is writing. */
export function stagedName(path: string): string {
  return `${dirname(path)}${sep}.${process.pid}-${run}-${count++}${STAGED_SUFFIX}`;
}

export function isStaged(baseName: string): boolean {
  return baseName.endsWith(STAGED_SUFFIX) && baseName.startsWith(".");
}

export function stageFile(staged: string, pieces: readonly Buffer[], { mode, mtime, owner, durable }: Staging): void {
  const descriptor = openSync(staged, "wx", mode === undefined ? 0o666 : 0o600);
  try {
    for (const piece of pieces) writeFileSync(descriptor, piece);
    // FAT and some shared folders keep no owner, mode or time, and the content matters more.
    if (owner) bestEffort(() => fchownSync(descriptor, owner.uid, owner.gid));
    if (mode !== undefined) bestEffort(() => fchmodSync(descriptor, mode));
    if (mtime !== undefined) bestEffort(() => futimesSync(descriptor, mtime / 1000, mtime / 1000));
    if (durable) fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** Has these files or folders survive a power cut. */
export async function flush(paths: string[]): Promise<void> {
  if (process.platform === "linux" && paths.length >= MANY_FILES && (await flushDisks(paths))) return;
  const waiting = paths.values();
  const flushEach = async (): Promise<void> => {
    for (const path of waiting) {
      // Windows flushes only what is open for writing. A mode may forbid even the owner to open it.
      const descriptor = bestEffort(() => openSync(path, process.platform === "win32" ? "r+" : "r"));
      if (descriptor !== undefined) await promisify(fsync)(descriptor).finally(() => closeSync(descriptor));
    }
  };
  await Promise.all(Array.from({ length: FLUSHES_AT_ONCE }, flushEach));
}

/** Node has no `syncfs`. False where the system has no program for it either. */
async function flushDisks(paths: string[]): Promise<boolean> {
  const { spawnSync } = await import("node:child_process");
  const folders = [...new Set(paths.map((path) => dirname(path)))];
  const oneOnEachDisk = new Map(folders.map((folder) => [statSync(folder).dev, folder]));
  return spawnSync("/bin/sync", ["-f", ...oneOnEachDisk.values()], { stdio: "ignore" }).status === 0;
}

export function stagedIn(folder: string): string[] {
  const staged = entriesOf(folder).filter(isStaged);
  return staged.map((name) => join(folder, name));
}

/** Removes what a killed run staged, and spares the files of one that is still at work. */
export function clearLeftovers(paths: readonly string[]): void {
  for (const path of paths) {
    const [, writer, itsRun] = /^\.(\d+)-(\w+)-/.exec(basename(path)) ?? [];
    const alive = Number(writer) === process.pid ? itsRun === run : isRunning(Number(writer));
    bestEffort(() => {
      if (!alive || Date.now() - lstatSync(path).ctimeMs > ABANDONED_MS) rmSync(path);
    });
  }
}

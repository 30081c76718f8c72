import {
  closeSync,
  fchownSync,
  fsyncSync,
  lchownSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, resolve } from "node:path";
import { bestEffort, onFile, systemCode } from "../errors.js";
import { type JsonObject, parseObject } from "../format/json.js";

/** Whole, or piece by piece. */
type Content = string | Uint8Array | Iterable<string>;

/** Creates a new 0600 file. With `durable`, it is on the disk before this returns. */
export function createPrivateFile(path: string, content: Content, { durable = false } = {}): void {
  const descriptor = openSync(path, "wx", 0o600);
  try {
    handOver(dirname(path), (uid, gid) => fchownSync(descriptor, uid, gid));
    for (const piece of typeof content === "string" || content instanceof Uint8Array ? [content] : content) {
      writeFileSync(descriptor, piece);
    }
    if (durable) fsyncSync(descriptor);
  } catch (error) {
    // Half a key or half an export would pass for a whole one.
    bestEffort(() => rmSync(path));
    throw error;
  } finally {
    closeSync(descriptor);
  }
}

export function createSynced(path: string, content: Content): void {
  createPrivateFile(path, content, { durable: true });
}

/** What root makes in a user's folder becomes that user's, or one run under sudo would lock the user out. */
function handOver(folder: string, changeOwner: (uid: number, gid: number) => void): void {
  if (process.geteuid?.() !== 0) return;
  const { uid, gid } = statSync(folder);
  // Some disks know no owners.
  if (uid !== 0) bestEffort(() => changeOwner(uid, gid));
}

/** Unlike `makePrivateFolder`, it fails if the parent is gone. */
export function createPrivateFolder(path: string): void {
  mkdirSync(path, { mode: 0o700 });
  handOver(dirname(path), (uid, gid) => lchownSync(path, uid, gid));
}

/** Makes a rename or a removal in this folder survive a power cut. Windows cannot sync a folder. */
export function flushFolder(path: string): void {
  if (process.platform === "win32") return;
  const descriptor = openSync(path, "r");
  try {
    fsyncSync(descriptor);
  } catch (error) {
    // Nor can some network and shared file systems.
    if (systemCode(error) !== "EINVAL") throw error;
  } finally {
    closeSync(descriptor);
  }
}

export function makePrivateFolder(path: string): void {
  makeFolder(path, 0o700);
}

/** With the folders above it. Without a `mode`, the umask decides. */
export function makeFolder(path: string, mode?: number): void {
  const first = mkdirSync(path, { recursive: true, mode });
  if (first === undefined) return;
  handOver(dirname(first), (uid, gid) => {
    for (let made = resolve(path); made.length >= resolve(first).length; made = dirname(made))
      lchownSync(made, uid, gid);
  });
}

/** Replaces a 0600 file atomically. Without `durable`, a power cut may leave it empty, which suits a cache. */
export function writePrivateFile(path: string, content: string | Uint8Array, { durable = false } = {}): void {
  makePrivateFolder(dirname(path));
  const staged = `${path}.${process.pid}-${Math.random().toString(36).slice(2)}.tmp`;
  try {
    createPrivateFile(staged, content, { durable });
    renameSync(staged, path);
  } catch (error) {
    rmSync(staged, { force: true });
    throw error;
  }
  if (durable) flushFolder(dirname(path));
}

/** For a file that a second run must leave untouched. */
export function writeIfChanged(path: string, content: string | Buffer): void {
  if (!holds(path, content)) onFile("write", path, () => writePrivateFile(path, content, { durable: true }));
}

export function holds(path: string, content: string | Buffer): boolean {
  return bestEffort(() => readFileSync(path).equals(Buffer.from(content))) ?? false;
}

/** Undefined if it cannot be read, for whatever reason. */
export function textIn(path: string): string | undefined {
  return bestEffort(() => readFileSync(path, "utf8"));
}

/** Empty unless it can be read, and holds a JSON object. */
export function objectIn(path: string): JsonObject {
  return parseObject(textIn(path) ?? "") ?? {};
}

/** Sorted. Empty if the folder cannot be listed, for whatever reason. */
export function entriesOf(folder: string): string[] {
  return bestEffort(() => readdirSync(folder).sort()) ?? [];
}

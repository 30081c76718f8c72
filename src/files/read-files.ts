import { closeSync, constants, fstatSync, openSync, readSync, type Stats } from "node:fs";
import { hasCode, quote, type Warn } from "../errors.js";
import type { FileAttributes } from "../format/attributes.js";
import { type Documents, documentsOf } from "../format/documents.js";
import { MAX_DOCUMENTS_BYTES } from "../limits.js";
import { release } from "../release.js";
import { encodedBytes } from "../text/binary-form.js";
import { type KnownText, Text } from "../text/text.js";
import { isTelling, type Stamp, versionOf } from "./fingerprint.js";
import { type LeftOut, unreadable } from "./left-out.js";
import type { FoundFile } from "./scan.js";
import { isSecretFile } from "./secrets.js";
import { checkLimits, tooManyBytes } from "./sizes.js";
import { consistentCopy, hasJournal, isDatabase } from "./sqlite.js";

const MAX_READS = 5;

export interface ReadOptions {
  /** A database in use is copied here first. */
  cacheDir: string;
  warn?: Warn;
  progress?: (step: string) => void;
  known?: KnownText | undefined;
  /** A file that turns out to equal this text takes no memory of its own. */
  likely?: (name: string) => Text | undefined;
}

export interface Read {
  documents: Documents;
  attributes: Map<string, FileAttributes>;
  /** What turned out to be gone, unreadable or a secret. */
  leftOut: LeftOut[];
  /** Of the files that need not be read again while their stamps stay. */
  stamps: Map<string, Stamp>;
}

/** Reads files that a scan found. One that fails is noted, and only a limit is an error. */
export async function readFiles(files: readonly FoundFile[], options: ReadOptions): Promise<Read> {
  checkLimits(files);
  const texts = new Map<string, Text>();
  const read: Read = { documents: documentsOf(texts), attributes: new Map(), leftOut: [], stamps: new Map() };
  let room = MAX_DOCUMENTS_BYTES;
  for (const file of files) {
    const { name, path, stamp } = file;
    const known = options.known?.(name, stamp);
    if (known) {
      texts.set(name, known);
      read.attributes.set(name, file.attributes);
      read.stamps.set(name, stamp);
      room -= known.size;
      continue;
    }
    options.progress?.(`Reading ${name}`);
    try {
      const { steady, ...reading } = readSteadily(file, room);
      const needsCopy = isDatabase(reading.bytes) && (!steady || hasJournal(path));
      const bytes = needsCopy ? await consistentCopy(path, options.cacheDir) : reading.bytes;
      room -= bytes?.length ?? 0;
      if (!bytes) read.leftOut.push({ name, reason: "database busy" });
      else if (!file.wanted && isSecretFile(bytes)) read.leftOut.push({ name, reason: "secret" });
      else {
        const utf8 = encodedBytes(bytes);
        const [own, likely] = [new Text([utf8]), options.likely?.(name)];
        const text = likely?.equals(own) ? likely : own;
        texts.set(name, text);
        read.attributes.set(name, file.attributes);
        // A program that maps a file into memory changes it without its times. Those files are not text.
        const vouches = reading.version === stamp && isTelling(stamp) && !bytes.includes(0);
        if (steady && vouches && !file.wanted) read.stamps.set(name, stamp);
        if (utf8 !== bytes) release(bytes);
        if (text !== own) release(utf8);
      }
      if (steady || needsCopy) continue;
      options.warn?.(
        "FILE_CHANGED",
        `${quote(name)} kept changing while it was read. Back up again once it is at rest.`,
      );
    } catch (error) {
      if (hasCode(error, "INPUT_TOO_LARGE")) throw error;
      read.leftOut.push(unreadable(name, error));
    }
  }
  return read;
}

/** Reads again if a writer got in meanwhile, since half of one version and half of another is neither. */
function readSteadily(file: FoundFile, room: number): { bytes: Buffer; version: Stamp; steady: boolean } {
  let { size, stamp: version } = file;
  for (let attempt = 1; ; attempt++) {
    if (size > room) throw tooManyBytes([{ name: file.name, size }]);
    const { bytes, stats } = readOnce(file.path, Buffer.allocUnsafe(size));
    const steady = versionOf(stats) === version;
    if (steady || attempt === MAX_READS) return { bytes, version, steady };
    [size, version] = [stats.size, versionOf(stats)];
  }
}

/** As much as fills `buffer`, and the file's stats afterwards. */
function readOnce(path: string, buffer: Buffer): { bytes: Buffer; stats: Stats } {
  // It was a regular file when it was found. If it is now a link or a pipe, fail rather than follow or wait.
  const descriptor = openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    let length = 0;
    while (length < buffer.length) {
      const count = readSync(descriptor, buffer, length, buffer.length - length, length);
      if (count === 0) break;
      length += count;
    }
    return { bytes: buffer.subarray(0, length), stats: fstatSync(descriptor) };
  } finally {
    closeSync(descriptor);
  }
}

// SQLite's secure_delete zeroes a row where it stands, but not the copies that stayed in a page's unused middle when
// rows moved between pages. VACUUM drops those by writing the whole file anew. This writes only the pages that have any.
// The layout is that of https://www.sqlite.org/fileformat2.html#b_tree_pages.
import { closeSync, openSync, readSync } from "node:fs";
import { fileError } from "../errors.js";
import type { Database } from "./database.js";

const FILE_HEADER_BYTES = 100;
/** By a page's first byte. Any other page begins with a page number, whose first byte is 0 in a file under 64 GB. */
const PAGE_HEADER_BYTES: Record<number, number> = { 2: 12, 5: 12, 10: 8, 13: 8 };
const PAGES_AT_ONCE = 256;
/** Windows will not read the page at this place, which holds only SQLite's locks. */
const LOCKS_AT = 2 ** 30;

export function zeroFreeSpace(database: Database): void {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(database.path, "r");
    const file = descriptor;
    // No other writer can change the file meanwhile. The pages go back through SQLite, and so through its journal.
    database.writing(() => {
      for (const [number, page] of cleanedPages(file, database.value<number>("PRAGMA page_size") ?? 0)) {
        database.run("UPDATE sqlite_dbpage SET data = ? WHERE pgno = ?", page, number);
      }
    });
  } catch (error) {
    throw fileError("read", database.path, error);
  } finally {
    // Only now, since closing any descriptor of a file drops the process's locks on it.
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

function* cleanedPages(descriptor: number, pageBytes: number): Generator<[number: number, page: Buffer]> {
  const pages = Buffer.allocUnsafe(PAGES_AT_ONCE * pageBytes);
  const zeros = Buffer.alloc(pageBytes);
  for (let position = 0; ; position += pages.length) {
    const skipped = position === LOCKS_AT ? pageBytes : 0;
    const length = readSync(descriptor, pages, skipped, pages.length - skipped, position + skipped);
    if (length === 0) return;
    for (let start = skipped; start < skipped + length; start += pageBytes) {
      const header = position + start === 0 ? FILE_HEADER_BYTES : start;
      const headerBytes = PAGE_HEADER_BYTES[pages.readUInt8(header)];
      if (!headerBytes) continue;
      const from = header + headerBytes + 2 * pages.readUInt16BE(header + 3);
      const to = start + (pages.readUInt16BE(header + 5) || 65_536);
      if (from >= to || to > start + pageBytes || zeros.compare(pages, from, to, 0, to - from) === 0) continue;
      yield [(position + start) / pageBytes + 1, pages.fill(0, from, to).subarray(start, start + pageBytes)];
    }
  }
}

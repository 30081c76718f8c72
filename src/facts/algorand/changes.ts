import { KEY_PATTERN } from "../fact.js";
import type { Identity } from "./identity.js";
import type { Indexed } from "./indexer.js";
import { type Change, type Entry, isAfter } from "./mirror.js";
import { type PermanentNote, readMutableNote, readPermanentNote } from "./notes.js";

export interface Reading {
  changes: Change[];
  /** The first round of each paged value that still lacks pages. */
  unfinished: number[];
  /** The keys of notes that do not decrypt. */
  unreadable: Set<string>;
}

type Page = PermanentNote & { entry: Entry };

/** What the wallet's own transactions say about facts. `assets` gives the key of each asset that exists. */
export function readChanges(
  transactions: Indexed[],
  { address, envelopes }: Identity,
  assets: Map<string, string>,
  now: number,
): Reading {
  const reading: Reading = { changes: [], unfinished: [], unreadable: new Set() };
  const books = new Map<string, Page[]>();
  const opened = (key: string, envelope: string): string | null => {
    const value = envelopes.openValue(envelope);
    if (value === null) reading.unreadable.add(key);
    return value;
  };
  for (const transaction of new Map(transactions.map((one) => [one.id, one])).values()) {
    if (!transaction.note) continue;
    const text = Buffer.from(transaction.note, "base64").toString();
    const { "payment-transaction": payment, "asset-config-transaction": config } = transaction;
    if (config) {
      const assetId = String(config["asset-id"] || transaction["created-asset-index"]);
      const [key, note] = [assets.get(assetId), readMutableNote(text)];
      if (key === undefined || !note) continue;
      const value = opened(key, note.envelope);
      if (value !== null) reading.changes.push({ key, assetId, entry: entryOf(transaction, value, note.updated, now) });
    } else if (payment?.receiver === address && !payment.amount) {
      const note = readPermanentNote(text);
      if (!note || !KEY_PATTERN.test(note.key)) continue;
      const value = note.envelope === null ? null : opened(note.key, note.envelope);
      if (value === null && note.envelope !== null) continue;
      const book = note.total === 1 ? transaction.id : `${note.key} ${note.created}`;
      books.set(book, [...(books.get(book) ?? []), { ...note, entry: entryOf(transaction, value, note.created, now) }]);
    }
  }
  for (const pages of books.values()) {
    const change = bound(pages);
    if (change) reading.changes.push(change);
    else reading.unfinished.push(Math.min(...pages.map(({ entry }) => entry.round)));
  }
  return reading;
}

/** Null unless the pages are exactly 1 to their total. The whole has its first page's id, and its last one's round. */
function bound(pages: Page[]): Change | null {
  const [first] = pages.sort((a, b) => a.page - b.page);
  if (!first || !pages.every(({ page, total }, index) => page === index + 1 && total === pages.length)) return null;
  const entries = pages.map(({ entry }) => entry);
  const { round, offset } = entries.reduce((last, entry) => (isAfter(entry, last) ? entry : last));
  const value = first.envelope === null ? null : entries.map((entry) => entry.value).join("");
  return { key: first.key, entry: { ...first.entry, round, offset, value } };
}

function entryOf(transaction: Indexed, value: string | null, written: string, now: number): Entry {
  // A writer's clock that ran ahead must not outrank all that is written here until then.
  const time = Math.min(Math.max(Date.parse(written) || (transaction["round-time"] ?? 0) * 1000, 1), now);
  const { id: txid, "confirmed-round": round, "intra-round-offset": offset = 0 } = transaction;
  return { value, time, txid, round, offset };
}

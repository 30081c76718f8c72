import { deflateRawSync } from "node:zlib";
import { quote, type Warn } from "../errors.js";
import { changesBetween, type Documents, type Texts, textsOf, totalBytes } from "../format/documents.js";
import type { Pin } from "../format/pins.js";
import { named, twinsOf } from "../format/twins.js";
import { MB } from "../limits.js";
import { release } from "../release.js";
import { BINARY_PREFIX, decodedBytes } from "../text/binary-form.js";
import { sharedEnds } from "../text/shared-ends.js";
import { survivingShares } from "../text/survival.js";
import { NO_TEXT, type Text } from "../text/text.js";

const MEMORY_BYTES = 1024;
const DOCUMENT_BYTES = 4096;
/** A document is wiped if less than this share of it is anywhere in the memory. */
const WIPED_SHARE = 0.25;
/** The fewest of which more than half may not go, and so many may go from no memory. */
const [FEW_DOCUMENTS, MANY_DOCUMENTS] = [4, 20];
/** Counted apart, so that routine losses of single documents cannot push out the pin of a wipe. */
const PINS_KEPT = { memory: 5, document: 20, user: Infinity };

export interface Loss {
  kind: "memory" | "document";
  reason: string;
  /** The documents that lost most of their content. */
  names: string[];
}

/** Whether a backup loses more than half of the memory or of one large document, or many documents at once. */
export function findLoss(
  before: Documents,
  after: Documents,
  changes = changesBetween(before, after),
): Loss | undefined {
  const touched = [...changes.modified, ...changes.removed];
  if (touched.length === 0) return undefined;
  const fates = fatesOf(touched, textsOf(before), textsOf(after), [...changes.modified, ...changes.added]);
  const halved = ({ old, now, moved }: Fate): boolean => now * 2 < old && !moved;
  const wiped = fates.filter(({ kept }) => kept < WIPED_SHARE);
  const large = fates.filter((fate) => fate.old >= DOCUMENT_BYTES && (halved(fate) || fate.kept < WIPED_SHARE));
  const names = [...new Set([...large, ...wiped].map(({ name }) => name))];
  const loss = (kind: Loss["kind"], reason: string): Loss => ({ kind, reason, names });

  const [was, is] = [totalBytes(before), totalBytes(after)];
  if (was >= MEMORY_BYTES && is * 2 < was) return loss("memory", `The memory shrank from ${was} to ${is} bytes.`);
  const lost = Math.round(wiped.reduce((total, { old, kept }) => total + old * (1 - kept), 0));
  if (was >= MEMORY_BYTES && lost * 2 > was) {
    return loss("memory", `About ${lost} of the memory's ${was} bytes were replaced by other content.`);
  }
  const many = `${wiped.length} of ${before.size} documents were removed, emptied or replaced.`;
  if (before.size >= FEW_DOCUMENTS && wiped.length * 2 > before.size) return loss("memory", many);
  const [first] = large;
  if (!first) return wiped.length >= MANY_DOCUMENTS ? loss("document", many) : undefined;
  const fate = halved(first) ? `shrank from ${first.old} to ${first.now} bytes` : "was replaced by other content";
  return loss("document", `${quote(first.name)} ${fate}.`);
}

/** What became of a document: its bytes then and now, and the share of its content that is still in the memory. */
interface Fate {
  name: string;
  old: number;
  now: number;
  kept: number;
  /** It stands whole under another name. */
  moved: boolean;
}

function fatesOf(names: string[], before: Texts, after: Texts, written: string[]): Fate[] {
  const textIn = (texts: Texts, name: string): Text => texts.get(name) ?? NO_TEXT;
  const moved = twinsOf(named(names, before), named(written, after));
  const doubtful: Fate[] = [];
  const fates = names.map((name) => {
    const [was, is] = [textIn(before, name), textIn(after, name)];
    const fate = { name, old: was.size, now: is.size, kept: 1, moved: moved.has(name) };
    const { head, tail } = sharedEnds(was, is);
    const keepsHalf = 2 * (head + tail) >= was.size;
    if (!fate.moved && !keepsHalf && !isRenewedData(was, is)) doubtful.push(fate);
    return fate;
  });
  if (doubtful.length === 0) return fates;
  const shares = survivingShares(
    contents(doubtful.map(({ name }) => textIn(before, name))),
    contents(written.map((name) => textIn(after, name))),
  );
  // A few bytes are often a counter or a date, whose change is no loss.
  for (const [index, fate] of doubtful.entries()) fate.kept = shares[index] ?? Math.min(fate.now, 1);
  return fates;
}

/** Each lasts until the next. */
function* contents(texts: Iterable<Text>): Generator<Buffer> {
  for (const text of texts) {
    const content = decodedBytes(text.bytes());
    yield content;
    if (content.length !== text.size || text.pieces.length > 1) release(content);
  }
}

/** Compressed, encrypted or encoded data changes all over at any edit. It is lost only if far less is left of it. */
function isRenewedData(was: Text, is: Text): boolean {
  const start = was.part(0, 4096).toString();
  const isBinary = start.startsWith(BINARY_PREFIX);
  if (!isBinary && !/^[\w+/=-]{40}[\w+/=\r\n-]*$/.test(start)) return false;
  const old = weigh(was);
  return (!isBinary || old.packed > old.size * 0.9) && weigh(is).packed * 2 >= old.packed;
}

/** The bytes of a file, as it is and compressed. */
function weigh(text: Text): { size: number; packed: number } {
  let [size, packed] = [0, 0];
  for (const content of contents([text])) {
    size = content.length;
    for (let at = 0; at < size; at += MB) packed += deflateRawSync(content.subarray(at, at + MB), { level: 1 }).length;
  }
  return { size, packed };
}

/** `pins`, which is oldest first, with a pin on `target` and without the oldest of that kind past its number. */
export function withPin<Key>(pins: ReadonlyMap<Key, Pin>, target: Key, { kind, reason }: Pin): Map<Key, Pin> {
  const next = new Map(pins);
  const old = next.get(target)?.kind ?? "document";
  if (old === "document" || (old === "memory" && kind === "user")) next.set(target, { kind, reason });
  const ofKind = [...next].filter(([, pin]) => pin.kind === kind);
  for (const [key] of ofKind.slice(0, -PINS_KEPT[kind])) next.delete(key);
  return next;
}

export function shrinkMessage({ reason }: Loss, previousId: string, dryRun: boolean): string {
  if (dryRun) return `${reason} A real backup would pin the snapshot before it, ${previousId}.`;
  return `${reason} The backup is stored, and the one before it is pinned: restore snapshot_id ${previousId} to go back.`;
}

/** The guard's pins in the order in which they give way to a full vault: routine ones first, and old before new. */
export function guardPinsToRelease<Key>(pins: ReadonlyMap<Key, Pin>): Key[] {
  return ["document", "memory"].flatMap((kind) => [...pins].filter(([, pin]) => pin.kind === kind).map(([key]) => key));
}

export function warnOfReleasedPins(warn: Warn, count: number): void {
  if (count > 0)
    warn("PINS_RELEASED", `The vault was full, so ${count} snapshots that the wipe guard had pinned were pruned.`);
}

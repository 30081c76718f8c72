import { quote, type Warn } from "../errors.js";
import { type Changes, type Documents, totalBytes } from "../format/documents.js";
import type { Pin } from "../format/pins.js";

const MEMORY_BYTES = 1024;
const DOCUMENT_BYTES = 4096;
/** Counted apart, so that routine losses of single documents cannot push out the pin of a wipe. */
const PINS_KEPT = { memory: 5, document: 20, user: Infinity };

export interface Loss {
  kind: "memory" | "document";
  reason: string;
}

/** Whether a backup loses more than half of the memory, or of one large document. */
export function findLoss(before: Documents, after: Documents, changes: Changes): Loss | undefined {
  const halved = (was: number, is: number, from: number): boolean => was >= from && is * 2 < was;
  const [was, is] = [totalBytes(before), totalBytes(after)];
  if (halved(was, is, MEMORY_BYTES)) {
    return { kind: "memory", reason: `The memory shrank from ${was} to ${is} bytes.` };
  }
  const renamed = (name: string): boolean => changes.added.some((other) => after.get(other) === before.get(name));
  for (const name of [...changes.modified, ...changes.removed]) {
    const [old = 0, now = 0] = [before, after].map((documents) => Buffer.byteLength(documents.get(name) ?? ""));
    if (halved(old, now, DOCUMENT_BYTES) && !renamed(name)) {
      return { kind: "document", reason: `${quote(name)} shrank from ${old} to ${now} bytes.` };
    }
  }
  return undefined;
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

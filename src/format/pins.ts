/** `user` is the `pin` action's. The wipe guard sets the others, before a loss of the whole memory or of one document. */
export type PinKind = "user" | "memory" | "document";

export interface Pin {
  kind: PinKind;
  reason?: string | undefined;
}

type Pins<Key> = ReadonlyMap<Key, Pin>;

/** The pins after the `pin` action; the same object if it changes nothing. Without a reason, a pin keeps the one it had. */
export function repinned<Key>(pins: Pins<Key>, key: Key, pinned: boolean, given: string | undefined): Pins<Key> {
  const old = pins.get(key);
  if (!pinned) return old ? new Map([...pins].filter(([other]) => other !== key)) : pins;
  const reason = given?.toWellFormed() || old?.reason;
  return old?.kind === "user" && old.reason === reason ? pins : new Map(pins).set(key, { kind: "user", reason });
}

/**
 * Reasons are stored apart from the pins, as `[key, kind, reason]`, where release 0.2.0 passes over them.
 * It may have changed a pin since, so a reason counts only while the kind is the same.
 */
export function encodePins<Key>(pins: Iterable<[Key, Pin]>): { pins: [Key, PinKind][]; pin_reasons?: unknown[] } {
  const all = [...pins];
  const reasons = all.flatMap(([key, { kind, reason }]) => (reason ? [[key, kind, reason]] : []));
  return { pins: all.map(([key, { kind }]) => [key, kind]), pin_reasons: reasons.length > 0 ? reasons : undefined };
}

export function decodePins<Key>(kinds: [Key, unknown][], reasons: unknown): Map<Key, Pin> {
  // A kind from a later version is kept as the user's, which is the safe reading.
  const pins = new Map<Key, Pin>(
    kinds.map(([key, kind]) => [key, { kind: kind === "memory" || kind === "document" ? kind : "user" }]),
  );
  for (const [key, kind, reason] of Array.isArray(reasons) ? reasons.filter(Array.isArray) : []) {
    const pin = pins.get(key);
    if (pin && pin.kind === kind && typeof reason === "string") pin.reason = reason;
  }
  return pins;
}

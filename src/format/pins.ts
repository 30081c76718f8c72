/** `user` is the `pin` action's. The wipe guard sets the others, before a loss of the whole memory or of one document. */
export type Pin = "user" | "memory" | "document";

/** A kind from a later version is kept as the user's, which is the safe reading. */
export function asPin(kind: unknown): Pin {
  return kind === "memory" || kind === "document" ? kind : "user";
}

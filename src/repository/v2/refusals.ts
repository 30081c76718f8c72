import { ColonyMemoryError, quote } from "../../errors.js";

/** Format 2 would lose snapshots on this vault. */
export class ConditionsIgnored extends ColonyMemoryError {
  constructor() {
    const problem = "This vault ignores conditional writes, which format 2 and encryption need.";
    super("VAULT_UNAVAILABLE", `${problem} Use another vault, or a server that honours If-Match.`, {
      retryable: false,
    });
  }
}

export function adoptionUnfinished(label: string, count: number): ColonyMemoryError {
  return new ColonyMemoryError(
    "UNTRUSTED_SIGNER",
    `${count} snapshots of ${quote(label)} are still in format 1, and are not signed by a trusted key. ` +
      "If they are your own, run `colony-memory migrate --adopt` on the command line, which signs them.",
  );
}

export function needsEncrypting(label: string): ColonyMemoryError {
  return new ColonyMemoryError(
    "INVALID_CONFIG",
    `A secret is set, but ${quote(label)} is not encrypted, so nothing was written. Run migrate, which encrypts its ` +
      "history; if that is unsigned, run `colony-memory migrate --adopt` on the command line.",
  );
}

export function needsFormat2(label: string): ColonyMemoryError {
  return new ColonyMemoryError("INVALID_ARGS", `${quote(label)} is in format 1, which cannot do this. Run migrate.`);
}

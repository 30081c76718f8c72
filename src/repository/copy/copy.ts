import { ColonyMemoryError, hasCode, invalidArguments, quote } from "../../errors.js";
import { COMMON_PREFIX } from "../../format/names.js";
import { counted } from "../../text/amounts.js";
import type { Vault } from "../../vault/port.js";
import { isReserved, storedLabel } from "../label-name.js";
import { labelOf } from "../listing.js";
import { VaultNotes } from "../local/vault-notes.js";
import { isUnreadable } from "../open.js";
import { type Repository, snapshotNotFound } from "../store.js";
import { copyLabel, type LabelCopy } from "./copy-label.js";

export interface CopyRequest {
  to: Vault;
  /** Default: all, with that of the facts. */
  labels?: string[];
  dryRun?: boolean;
}

export interface CopyResult {
  to: string;
  labels: LabelCopy[];
  dry_run?: true;
}

export async function copy({ to, labels, dryRun = false }: CopyRequest, source: Repository): Promise<CopyResult> {
  if (source.vault.id === to.id) throw invalidArguments("--to-vault names the source itself. Give another vault.");
  const held = new Set((await source.vault.list(COMMON_PREFIX)).flatMap(({ name }) => labelOf(name) ?? []));
  const chosen = labels?.map((label) => (isReserved(label) ? label : storedLabel(label, "read", source.warn)));
  const missing = chosen?.find((label) => !held.has(label));
  if (missing) throw snapshotNotFound(source.vault, missing);
  if (held.size === 0) {
    throw new ColonyMemoryError("SnapshotNotFound", `${source.vault.location} holds nothing to copy. Check --vault.`);
  }
  for (const label of chosen ? [] : new VaultNotes(source).seenLabels().filter((seen) => !held.has(seen))) {
    source.warn("ROLLBACK_DETECTED", `${quote(label)} has vanished from the source. Any copy of it is left alone.`);
  }

  const done: LabelCopy[] = [];
  const failures: ColonyMemoryError[] = [];
  for (const label of [...new Set(chosen ?? held)].sort()) {
    try {
      done.push(await copyLabel(source, { ...source, vault: to }, label, dryRun));
    } catch (error) {
      if (!(error instanceof ColonyMemoryError)) throw error;
      // One label's fault must not cost the others their copy.
      if (!concernsOneLabel(error)) throw error.retold(`${error.message} Run copy again to go on from here.`);
      if (failures.length > 0) source.warn(error.code, error.message);
      failures.push(error);
    }
  }
  const [failure] = failures;
  if (!failure) return { to: to.location, labels: done, ...(dryRun && { dry_run: true }) };
  throw done.length === 0 || dryRun
    ? failure
    : failure.retold(`${failure.message} ${counted(done.length, "other label")} had been copied.`);
}

function concernsOneLabel(error: unknown): boolean {
  return isUnreadable(error) || hasCode(error, "CONFLICT", "QuotaExceeded");
}

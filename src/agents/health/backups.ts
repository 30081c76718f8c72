// For a memory that is kept by `backup` or `auto-backup`, rather than by sync.
import type { Settings } from "../../config/settings.js";
import { vaultName } from "../../config/vault-target.js";
import { asColonyMemoryError, type ErrorCode, hasCode, quote } from "../../errors.js";
import type { Documents } from "../../format/documents.js";
import type { LabelStore } from "../../repository/label.js";
import { quoteSome } from "../../text/quote-some.js";
import { type Outcome, readNote, writeNote } from "../notes.js";
import { Attention, daysSince } from "./checks.js";

export const USUAL_MAX_AGE_DAYS = 7;
/** A label that nobody has tried for so long was given up. */
const REFUSAL_DAYS = 30;

/**
 * Runs a backup, and keeps a note for as long as the last one of that label has failed. `answers` are the codes that
 * only answer what this caller asked, and say nothing of the next backup.
 */
export async function noted<T>(
  { dataDir, vault }: Settings,
  label: string,
  backup: () => Promise<T>,
  answers: ErrorCode[],
): Promise<T> {
  const place = { vault: vaultName(vault), label };
  const note = (failure?: Outcome): void => {
    const all = readNote(dataDir, "refusals")?.backups ?? [];
    const others = all.filter((old) => old.vault !== place.vault || old.label !== label);
    if (failure) writeNote(dataDir, "refusals", { backups: [...others, { ...place, ...failure }] });
    else if (others.length < all.length) writeNote(dataDir, "refusals", { backups: others });
  };
  try {
    const result = await backup();
    note();
    return result;
  } catch (error) {
    if (!hasCode(error, ...answers)) note({ at: new Date().toISOString(), error: asColonyMemoryError(error).toJSON() });
    throw error;
  }
}

export function checkNoRefusal({ dataDir, vault }: Settings): void {
  const refusal = readNote(dataDir, "refusals")?.backups.findLast(
    (one) => one.vault === vaultName(vault) && daysSince(one.at, new Date()) < REFUSAL_DAYS,
  );
  if (!refusal?.error) return;
  const problem = `The last backup of ${quote(refusal.label)}, at ${refusal.at}, failed. ${refusal.error.message}`;
  throw new Attention(
    `${problem} Then run that \`colony-memory backup\` or \`auto-backup\` again.`,
    refusal.error.code,
  );
}

/** `onDisk` is the memory folder, if one is set. Without it, only a given `maxDays` can call a backup too old. */
export async function examineAge(store: LabelStore, onDisk: Documents | undefined, maxDays?: number): Promise<string> {
  const { info, documents } = await store.read(undefined, { verify: true });
  const days = daysSince(info.created_at, new Date());
  const state = `${quote(store.label)} was backed up at ${info.created_at}, ${Math.floor(days)} days ago.`;
  const mend = "Run `colony-memory backup`.";
  if (!onDisk) {
    if (days > (maxDays ?? Infinity))
      throw new Attention(`${state} If the memory has changed since, backups have stopped. ${mend}`);
    return `${state} With COLONY_MEMORY_DIR set, this also tells what is unsaved.`;
  }
  const unsaved = [...onDisk].filter(([name, document]) => documents.get(name) !== document).map(([name]) => name);
  if (unsaved.length === 0) return `${state} Nothing is unsaved.`;
  if (days <= (maxDays ?? USUAL_MAX_AGE_DAYS)) return `${state} Unsaved: ${quoteSome(unsaved)}.`;
  throw new Attention(`${state} Unsaved: ${quoteSome(unsaved)}. Backups have stopped. ${mend}`);
}

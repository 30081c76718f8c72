// What the unattended runs remember on this machine, for each other and for `doctor`.

import { rmSync } from "node:fs";
import { join } from "node:path";
import type { Settings } from "../config/settings.js";
import { vaultName } from "../config/vault-target.js";
import { asColonyMemoryError, bestEffort, type ErrorBody, type ErrorCode, hasCode } from "../errors.js";
import { parseObject } from "../format/json.js";
import { reduceLabel } from "../format/names.js";
import { textIn, writePrivateFile } from "../local/private-file.js";

interface Outcome {
  at: string;
  error?: ErrorBody;
}

interface Notes {
  /** What `init` was asked to set up. `timer` is "idle" if no scheduler took it. */
  "set-up": { hooks: boolean; timer: "none" | "idle" | "registered" };
  drill: Outcome;
  timer: Outcome;
  /** When a hook wrote to a vault that counts writes. */
  writes: { times: number[] };
  /** The labels whose last `backup` or `auto-backup` failed. */
  refusals: { backups: (Outcome & { vault: string; label: string })[] };
}

const pathOf = (dataDir: string, name: string): string => join(dataDir, "notes", `${name}.json`);

export function readNote<Name extends keyof Notes>(dataDir: string, name: Name): Notes[Name] | undefined {
  return (parseObject(textIn(pathOf(dataDir, name)) ?? "") ?? undefined) as Notes[Name] | undefined;
}

/** The work is done, whether or not it can be noted. */
export function writeNote<Name extends keyof Notes>(dataDir: string, name: Name, note: Notes[Name]): void {
  bestEffort(() => writePrivateFile(pathOf(dataDir, name), JSON.stringify(note)));
}

export function forgetNote(dataDir: string, name: keyof Notes): void {
  bestEffort(() => rmSync(pathOf(dataDir, name)));
}

/** An error's message may name a file that has since been purged. */
export function rewordNotes(dataDir: string, reword: (message: string) => string): void {
  const reworded = <T extends Outcome>(outcome: T): T =>
    outcome.error ? { ...outcome, error: { ...outcome.error, message: reword(outcome.error.message) } } : outcome;
  for (const name of ["drill", "timer"] as const) {
    const outcome = readNote(dataDir, name);
    if (outcome?.error) writeNote(dataDir, name, reworded(outcome));
  }
  const refusals = readNote(dataDir, "refusals");
  if (refusals) writeNote(dataDir, "refusals", { backups: refusals.backups.map(reworded) });
}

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
    const others = all.filter((old) => old.vault !== place.vault || reduceLabel(old.label) !== reduceLabel(label));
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

// What the unattended runs remember on this machine, for each other and for `doctor`.
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { ErrorBody } from "../errors.js";
import { parseObject } from "../format/json.js";
import { bestEffort, writePrivateFile } from "../local/private-file.js";

export interface Outcome {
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
  const note = bestEffort(() => parseObject(readFileSync(pathOf(dataDir, name), "utf8")));
  return (note ?? undefined) as Notes[Name] | undefined;
}

/** The work is done, whether or not it can be noted. */
export function writeNote<Name extends keyof Notes>(dataDir: string, name: Name, note: Notes[Name]): void {
  bestEffort(() => writePrivateFile(pathOf(dataDir, name), JSON.stringify(note)));
}

export function forgetNote(dataDir: string, name: keyof Notes): void {
  bestEffort(() => rmSync(pathOf(dataDir, name)));
}

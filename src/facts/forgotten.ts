// What was forgotten on this machine, in a file beside the database. It outlasts a database that is put back from a
// copy, and it also knows of private and ephemeral facts, whose forgetting no tombstone may tell to other machines.
import { appendFileSync, existsSync, readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { onFile } from "../errors.js";
import { writePrivateFile } from "../local/private-file.js";
import { addressId } from "./address.js";
import type { Address } from "./fact.js";
import { readMeta, writeMeta } from "./schema.js";
import type { FactStore } from "./store.js";
import { tombstoneAt } from "./tombstones.js";

/** How many of the file's bytes the database has taken in. */
const APPLIED = "forgotten bytes";
const BINDING = "forgotten";

/** An address's versions up to `stamp` are gone. */
export interface Forgetting {
  /** The `addressId`. */
  id: string;
  stamp: number;
  /** Whether other machines are told. */
  shared: boolean;
  /** One for each erased value. See `markOf`. */
  marks: number[];
  /** Only the address's candidate was forgotten. */
  candidate?: true;
}

/** One byte: enough to tell most new values from an erased one, and too little to confirm a guess. */
export function markOf({ sealer }: FactStore, value: string): number {
  return Math.abs(sealer.number("mark", value)) % 256;
}

/** Call it last while writing. If the transaction is then lost, the next process finishes the forgetting. */
export function recordForgettings(store: FactStore, forgettings: Forgetting[]): void {
  if (forgettings.length === 0) return;
  const path = pathOf(store);
  const upToDate = isApplied(store);
  onFile("write", path, () => {
    if (!existsSync(path)) writePrivateFile(path, "", { durable: true });
    // The line feed comes first, so that a line cut short by a crash spoils no other.
    const line = `\n${store.sealer.seal(JSON.stringify(forgettings), BINDING).toString("base64")}`;
    appendFileSync(path, line, { flush: true });
  });
  if (upToDate) noteApplied(store);
}

export function isApplied(store: FactStore): boolean {
  return appliedBytes(store) === fileBytes(store);
}

export function noteApplied(store: FactStore): void {
  writeMeta(store.database, APPLIED, String(fileBytes(store)));
}

export function unappliedForgettings(store: FactStore): Forgetting[] {
  return readFrom(store, appliedBytes(store));
}

/** Whether a copy from elsewhere is of something forgotten: by its time, or by its value if it has none. */
export type ForgottenTest = (copy: Address & { value: string; updatedAt?: number }) => boolean;

export function forgottenTest(store: FactStore): ForgottenTest {
  const byId = new Map<string, Forgetting[]>();
  for (const forgetting of readFrom(store, 0).filter(({ candidate }) => !candidate))
    byId.set(forgetting.id, [...(byId.get(forgetting.id) ?? []), forgetting]);
  return ({ value, updatedAt, ...address }) => {
    const known = byId.get(addressId(address)) ?? [];
    if (updatedAt === undefined) return known.some(({ marks }) => marks.includes(markOf(store, value)));
    const tombstone = tombstoneAt(store, store.slotOf(address));
    return (tombstone > 0 && updatedAt <= tombstone) || known.some(({ stamp }) => updatedAt <= stamp);
  };
}

function readFrom(store: FactStore, offset: number): Forgetting[] {
  if (fileBytes(store) === 0) return [];
  return onFile("read", pathOf(store), () => {
    const lines = readFileSync(pathOf(store), "latin1").slice(offset).split("\n");
    return lines.flatMap((line) => store.sealer.openJson<Forgetting[]>(Buffer.from(line, "base64"), BINDING) ?? []);
  });
}

const pathOf = ({ database }: FactStore): string => join(dirname(database.path), "forgotten.log");
const fileBytes = (store: FactStore): number => statSync(pathOf(store), { throwIfNoEntry: false })?.size ?? 0;
const appliedBytes = ({ database }: FactStore): number => Number(readMeta(database, APPLIED) ?? 0);

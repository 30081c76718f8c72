import { ColonyMemoryError, invalidArguments, quote, quoteSome } from "../errors.js";
import { isSnapshotId, shortId } from "../format/names.js";
import type { Info, Repository, SnapshotStore } from "./store.js";

type Entry = Pick<Info, "snapshot_id" | "created_at">;

const SHORTEST_ID = 4;

/** The full id of the snapshot that an id, a short id, `latest` or a time stands for. Undefined means the newest. */
export async function snapshotFor(
  store: SnapshotStore,
  { snapshot_id: given, at }: { snapshot_id?: string | undefined; at?: string | undefined },
  clock: Pick<Repository, "now">,
): Promise<string | undefined> {
  if (at !== undefined && given !== undefined) throw invalidArguments("Give at or snapshot_id, not both.");
  if (at !== undefined) return snapshotAt(store, at, clock.now());
  return given === undefined || meansLatest(given) ? undefined : fullId(store, given);
}

export const meansLatest = (given: string): boolean => given.trim().toLowerCase() === "latest";

/** One that fits no snapshot comes back as it is, for the store to report. */
export async function fullId(store: SnapshotStore, given: string): Promise<string> {
  const start = given.trim();
  if (isSnapshotId(start) || start.length < SHORTEST_ID) return start;
  const ids = (await store.list()).map(({ snapshot_id }) => snapshot_id);
  const fitting = ids.filter((id) => id.startsWith(start) || shortId(id).startsWith(start.toLowerCase()));
  if (fitting.length < 2) return fitting[0] ?? start;
  throw invalidArguments(`${quote(given)} is ambiguous: it fits ${quoteSome(fitting)}. Give the whole id.`);
}

/** `created_at` holds whole seconds. The id adds milliseconds, unless it was moved on to keep the order. */
export function timeOf({ created_at, snapshot_id }: Entry): number {
  const sameSecond = snapshot_id.startsWith(created_at.replace(/[-:Z]/g, ""));
  return Date.parse(created_at) + (sameSecond ? Number(snapshot_id.slice(15, 18)) : 0);
}

/** The newest snapshot made at or before `at`. A version that sync set aside was never the memory. */
async function snapshotAt(store: SnapshotStore, at: string, now: Date): Promise<string> {
  const { end } = await (await import("../text/time.js")).parseTime("at", at, now);
  const history = await store.list();
  const found = history.find((entry) => !entry.side && timeOf(entry) <= end);
  if (found) return found.snapshot_id;
  const oldest = history.at(-1);
  const problem = `Label ${quote(store.label)} has no snapshot from ${new Date(end).toISOString()} or before.`;
  const nearest = oldest ? ` Its oldest is from ${oldest.created_at}: ${oldest.snapshot_id}.` : "";
  throw new ColonyMemoryError("SnapshotNotFound", problem + nearest);
}

import { sha256Hex } from "../../crypto/hash.js";
import type { Root } from "../../format/v2/root.js";
import { continues } from "../local/vault-notes.js";
import type { Head, Position } from "../store.js";
import type { History } from "./history.js";

export function positionOf({ root, content }: { root: Root; content: string }, newest: string): Position {
  const { epoch, generation, commits } = root;
  return { epoch, generation, commit: commits.at(-1) ?? "", newest, sha256: sha256Hex(content) };
}

export async function headOf(history: History): Promise<Head> {
  const { root, newest, reading } = history;
  const snapshot = newest === undefined ? null : await history.snapshot(newest, { verify: true });
  const position = reading.file && positionOf({ root, ...reading.file }, snapshot?.info.snapshot_id ?? "");
  return { snapshot, position, marks: new Map(root.marks), purges: root.purges ?? [] };
}

/** Whether the newest snapshot is the one at `position`, or was written after it. */
export async function follows(history: History, position: Position): Promise<boolean> {
  const { root, newest } = history;
  if (position.newest === "") return true;
  if (newest === undefined) return false;
  // After a repair or a fork, only the snapshot itself can tell.
  if (root.epoch !== position.epoch) return (await history.find(position.newest)) !== undefined;
  if (!continues(root, position.generation, position.commit)) return false;
  return (await history.at(newest)).record.description.meta.snapshot_id >= position.newest;
}

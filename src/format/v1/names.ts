import { LABEL_PATTERN, SNAPSHOT_ID_PATTERN } from "../names.js";

export type V1File =
  | { kind: "pointer"; label: string }
  | { kind: "pins"; label: string }
  | { kind: "manifest" | "part"; label: string; snapshotId: string };

const FILE_NAME = new RegExp(
  `^cmem\\.(${LABEL_PATTERN})\\.(?:(latest|pins)|(${SNAPSHOT_ID_PATTERN})\\.(manifest|p(?:0|[1-9]\\d*)))\\.json$`,
);

export const v1Prefix = (label: string): string => `cmem.${label}.`;
export const pointerName = (label: string): string => `${v1Prefix(label)}latest.json`;
export const pinsName = (label: string): string => `${v1Prefix(label)}pins.json`;
export const manifestName = (label: string, id: string): string => `${v1Prefix(label)}${id}.manifest.json`;
export const partName = (label: string, id: string, seq: number): string => `${v1Prefix(label)}${id}.p${seq}.json`;

/** Null for a file that is not ours. */
export function parseV1Name(name: string): V1File | null {
  const [, label, side, snapshotId, kind] = FILE_NAME.exec(name) ?? [];
  if (label === undefined) return null;
  if (snapshotId === undefined) return { kind: side === "pins" ? "pins" : "pointer", label };
  return { kind: kind === "manifest" ? "manifest" : "part", label, snapshotId };
}

/** Whether any of these files is format 1's. */
export function hasV1Files(files: readonly { name: string }[]): boolean {
  return files.some(({ name }) => parseV1Name(name));
}

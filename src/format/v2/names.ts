import { randomHex } from "../../crypto/hash.js";
import { LABEL_PATTERN } from "../names.js";

export type V2File =
  | { kind: "root"; label: string }
  | { kind: "aside"; label: string }
  | { kind: "pack"; label: string; epoch: string; generation: number };

const FILE_NAME = new RegExp(
  `^cmem2\\.(${LABEL_PATTERN})\\.(?:(root)|aside-[0-9a-f]{8}|([0-9a-f]{8})-(\\d{1,15})-[0-9a-f]{10})\\.json$`,
);

export const v2Prefix = (label: string): string => `cmem2.${label}.`;
export const rootName = (label: string): string => `${v2Prefix(label)}root.json`;
export const newEpoch = (): string => randomHex(4);
export const newAsideName = (label: string): string => `${v2Prefix(label)}aside-${randomHex(4)}.json`;

export function newPackName(label: string, epoch: string, generation: number): string {
  return `${v2Prefix(label)}${epoch}-${generation}-${randomHex(5)}.json`;
}

/** Null for a file that is not ours. */
export function parseV2Name(name: string): V2File | null {
  const [, label, root, epoch, generation] = FILE_NAME.exec(name) ?? [];
  if (label === undefined) return null;
  if (epoch !== undefined) return { kind: "pack", label, epoch, generation: Number(generation) };
  return { kind: root ? "root" : "aside", label };
}

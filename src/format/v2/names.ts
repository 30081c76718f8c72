import { randomHex } from "../../crypto/hash.js";
import { LABEL_PATTERN } from "../names.js";

export type V2File =
  | { kind: "root"; label: string }
  | { kind: "aside"; label: string }
  | { kind: "copy"; label: string; of: string }
  | PackFile;

interface PackFile {
  kind: "pack";
  label: string;
  epoch: string;
  generation: number;
}

const FILE_NAME = new RegExp(
  `^cmem2\\.(${LABEL_PATTERN})\\.(?:(root)|aside-[0-9a-f]{8}|([0-9a-f]{8})-(\\d{1,15})-[0-9a-f]{10})\\.json$`,
);
/** A root or a pack with more to its name, such as `cmem2.notes.root (conflicted copy).json`. */
const COPY_NAME = new RegExp(`^cmem2\\.(${LABEL_PATTERN})\\.(?:root|[0-9a-f]{8}-\\d{1,15}-[0-9a-f]{10})`);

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
  if (label === undefined) {
    const [stem, copied] = COPY_NAME.exec(name) ?? [];
    return copied === undefined ? null : { kind: "copy", label: copied, of: `${stem}.json` };
  }
  if (epoch !== undefined) return { kind: "pack", label, epoch, generation: Number(generation) };
  return { kind: root ? "root" : "aside", label };
}

export function parsePackName(name: string): PackFile | undefined {
  const file = parseV2Name(name);
  return file?.kind === "pack" ? file : undefined;
}

export function allInFormat2(files: readonly { name: string }[]): boolean {
  return files.every(({ name }) => parseV2Name(name));
}

/** Whether any of these files shows that the label had a root. */
export function implyRoot(files: readonly { name: string }[]): boolean {
  return files.some(({ name }) => ["pack", "copy"].includes(parseV2Name(name)?.kind ?? ""));
}

export function copiesOf<File extends { name: string }>(original: string, files: readonly File[]): File[] {
  return files.filter(({ name }) => name !== original && name.startsWith(original.slice(0, -".json".length)));
}

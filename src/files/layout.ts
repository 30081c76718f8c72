import type { Text } from "../text/text.js";
import { isTemplate } from "./templates.js";

/**
 * What a source takes from its folder, and under which names. A `path` is relative to the folder, with forward
 * slashes; a `name` is what the vault calls the same file on every machine.
 */
export interface Layout {
  /** A folder's path ends in a slash. What is not taken is not walked, not reported and never written. */
  takes(path: string): boolean;
  nameOf(path: string): string;
  /** Undefined for a name that has no place here. It stays in the vault, and does not count as deleted. */
  pathOf(name: string): string | undefined;
  /** Whether the runtime wrote the file, and nobody has touched it since. It then counts as no file. */
  isTemplate(name: string, text: Text): boolean;
  /** The most characters that the runtime allows. Only files of Hermes's entries have a cap. */
  capOf(name: string): number | undefined;
  /** Writes a file while the runtime cannot. */
  locked<T>(path: string, write: () => T): Promise<T>;
}

/** A whole folder, under its own names. */
export const PLAIN_LAYOUT: Layout = {
  takes: () => true,
  nameOf: (path) => path,
  pathOf: (name) => name,
  isTemplate,
  capOf: () => undefined,
  locked: async (_, write) => write(),
};

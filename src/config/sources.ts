import { realpathSync } from "node:fs";
import { sep } from "node:path";
import { bestEffort } from "../errors.js";

/** A folder that is protected, and what to take from it. */
export interface Source {
  label: string;
  /** Absent for a folder that the user added. */
  runtime?: string;
  dir: string;
  /** The runtime's own folder, where its settings are. Default: `dir`. */
  home?: string;
  /** Which of the runtime's folders this is, in words that hold on any machine. `part` lies outside the main one. */
  profile?: string;
  agent?: string;
  part?: string;
  /** Patterns relative to `dir`. */
  exclude?: string[];
}

/** The innermost source whose folder holds `path`. */
function sourceHolding(sources: Source[], path: string): Source | undefined {
  const place = realFolder(path);
  return sources
    .map((source) => ({ source, folder: realFolder(source.dir) }))
    .filter(({ folder }) => place.startsWith(folder))
    .sort((left, right) => right.folder.length - left.folder.length)[0]?.source;
}

/** The source that is meant when no label is given. */
export function impliedSource(sources: Source[], memoryDir: string | undefined): Source | undefined {
  // A backup of another folder must not take the place of a source's memory.
  if (memoryDir) return sources.find(({ dir }) => realFolder(dir) === realFolder(memoryDir));
  return sources.length > 1 ? sourceHolding(sources, ".") : sources[0];
}

function realFolder(path: string): string {
  const real = bestEffort(() => realpathSync.native(path)) ?? path;
  return real.endsWith(sep) ? real : real + sep;
}

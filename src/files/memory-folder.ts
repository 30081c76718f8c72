import { statSync } from "node:fs";
import { join } from "node:path";
import { expandPath, invalidSetting, type Options, stateFolders } from "../config/settings.js";
import { sha256Hex } from "../crypto/hash.js";
import { ColonyMemoryError, fileError, type Warn } from "../errors.js";
import type { Documents } from "../format/documents.js";
import { ownPathsOf } from "./own-paths.js";
import { readSources } from "./read-sources.js";
import { TEXT_EXTENSIONS } from "./text-extensions.js";

/** The memory folder as the hooks see it. It needs no other setting, since a wrong one must not hide a blank folder. */
export class MemoryFolder {
  readonly path: string;
  readonly marker: string;

  constructor(private readonly options: Options) {
    if (!options.memoryDir) throw invalidSetting("memoryDir", "must be set for automatic backup and restore");
    this.path = expandPath(options.memoryDir);
    this.marker = owedRestoreMarker(stateFolders(options).dataDir, this.path);
  }

  /** What a backup would store. */
  async documents(warn: Warn): Promise<Documents> {
    try {
      if (!statSync(this.path, { throwIfNoEntry: false })) return new Map();
    } catch (error) {
      throw fileError("read", this.path, error);
    }
    const { cacheDir } = stateFolders(this.options);
    const given = this.options.autoExtensions?.split(/[\s,]+/).filter(Boolean) ?? [];
    const extensions = given.includes("*") ? undefined : given.length > 0 ? given : TEXT_EXTENSIONS;
    const { documents } = await readSources(
      { from: [this.path], extensions, exclude: ["*.bak.*"] },
      {
        boundary: this.path,
        ownPaths: ownPathsOf(this.options),
        cacheDir,
        mayBeEmpty: true,
        warn,
        progress: () => undefined,
      },
    );
    return documents;
  }
}

/** A file that exists from the start of an automatic restore until one succeeds, so that a restart forgets nothing. */
export function owedRestoreMarker(dataDir: string, memoryDir: string): string {
  return join(dataDir, "owed-restores", sha256Hex(memoryDir).slice(0, 32));
}

export function restoreOwed(memoryDir: string, marker: string): ColonyMemoryError {
  const problem = `Automatic backup waits, since the automatic restore of ${JSON.stringify(memoryDir)} has not succeeded.`;
  return new ColonyMemoryError("CONFLICT", `${problem} Run \`colony-memory auto-restore\`. ${wayOut(marker)}`);
}

export function wayOut(marker: string): string {
  return `To go on from the folder as it is, delete ${JSON.stringify(marker)}.`;
}

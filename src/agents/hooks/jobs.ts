// Which sources a burst of turns may have changed, and whose turn it was.
import type { Options } from "../../config/options.js";
import { stateFolders } from "../../config/paths.js";
import type { Source } from "../../config/sources.js";
import { scanFolder } from "../../files/scan.js";
import { bestEffort } from "../../local/private-file.js";
import { hasChanged } from "../../sync/status.js";
import { folderOf } from "../sources.js";
import type { Turn } from "./mailbox.js";

export interface Job {
  source: Source;
  session?: string | undefined;
  /** Even if nothing has changed here. */
  pulls?: boolean;
}

/** An added folder belongs to no runtime, and any agent may write there. */
export function sourcesFor({ sources = [] }: Options, runtime: string): Source[] {
  return sources.filter((source) => (source.runtime ?? runtime) === runtime);
}

export function jobsFor(options: Options, turns: Turn[]): Job[] {
  const { dataDir } = stateFolders(options);
  return (options.sources ?? []).flatMap((source) => {
    const its = turns.filter(({ runtime }) => (source.runtime ?? runtime) === runtime);
    const pulls = its.some((turn) => turn.pulls);
    const isDue = pulls || (its.length > 0 && hasChanged(dataDir, source));
    return isDue ? [{ source, pulls, session: authorAmong(its, source) }] : [];
  });
}

/** Of several sessions, that whose turn was the first to end after the last write. */
function authorAmong(turns: Turn[], source: Source): string | undefined {
  const known = turns.filter(({ session }) => session);
  if (new Set(known.map(({ session }) => session)).size < 2) return known[0]?.session;
  const { dir, exclude, layout } = folderOf(source);
  const files = bestEffort(() => scanFolder(dir, { exclude, takes: layout.takes }).files) ?? [];
  const writtenAt = files.reduce((last, { attributes }) => Math.max(last, attributes.mtime ?? 0), 0);
  return (known.find(({ at }) => at >= writtenAt) ?? known.at(-1))?.session;
}

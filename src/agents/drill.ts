// A restore from the vault itself, into memory, compared with the folder.
import type { Source } from "../config/sources.js";
import { ColonyMemoryError, quote, quoteSome } from "../errors.js";
import { changesBetween } from "../format/documents.js";
import { openStore } from "../repository/open.js";
import type { Repository } from "../repository/store.js";
import { readFolder } from "../sync/folder.js";
import { laidOut } from "./sources.js";

const ATTEMPTS = 3;

/**
 * For a source that was just synced. The agent or another machine may have written since, so `sync` is tried again.
 * Returns the names in the vault that the runtime has no place for on this machine.
 */
export async function drill(
  repository: Repository,
  source: Source,
  ownPaths: string[],
  sync: () => Promise<unknown>,
): Promise<string[]> {
  let { lacking, unplaced } = await compare(repository, source, ownPaths);
  for (let attempt = 1; attempt < ATTEMPTS && lacking.length > 0; attempt++) {
    await sync();
    const still = new Set((await compare(repository, source, ownPaths)).lacking);
    lacking = lacking.filter((name) => still.has(name));
  }
  if (lacking.length === 0) return unplaced;
  const problem = `A restore of ${quote(source.label)} would not bring back ${quoteSome(lacking)} as on this disk.`;
  throw new ColonyMemoryError(
    "INTEGRITY_FAILED",
    `${problem} Run \`colony-memory verify\`, then \`colony-memory sync\`.`,
  );
}

async function compare(repository: Repository, source: Source, ownPaths: string[]) {
  const { memory, layout } = await readFolder(laidOut(source), { cacheDir: repository.cacheDir, ownPaths });
  const store = openStore(repository, source.label);
  const stored = (await store.latest()) && (await store.read(undefined, { verify: true, uncached: true })).documents;
  const { added, modified } = changesBetween(stored ?? new Map(), memory.documents);
  return {
    lacking: [...added, ...modified],
    unplaced: [...(stored?.keys() ?? [])].filter((name) => layout.pathOf(name) === undefined),
  };
}

import { join } from "node:path";
import { sha256Hex } from "../../crypto/hash.js";
import { ColonyMemoryError } from "../../errors.js";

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

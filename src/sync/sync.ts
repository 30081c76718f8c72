// One memory on several machines. See docs/sync.md for what it promises.
import { sha256Hex } from "../crypto/hash.js";
import { asColonyMemoryError, type Warn, type Warning } from "../errors.js";
import { isUnchanged } from "../files/fingerprint.js";
import { whileWaiting } from "../local/waiting.js";
import { openStore } from "../repository/open.js";
import type { Repository } from "../repository/store.js";
import type { SyncResult } from "./report.js";
import type { Findings, SyncOptions } from "./run.js";
import { inTurn, type SyncSource, sourceKey } from "./source.js";
import { readStatus, type Status, writeStatus } from "./status.js";

/** Merges a folder with its label, both ways, and notes in the folder's status how that went. */
export async function syncFolder(
  repository: Repository,
  source: SyncSource,
  options: SyncOptions = {},
): Promise<SyncResult> {
  const { dataDir, vault, now } = repository;
  const key = sourceKey(source);
  const terms = termsOf(repository, source);
  const sync = async (): Promise<SyncResult> => {
    const status = readStatus(dataDir, key);
    const warnings: Warning[] = [];
    const warn: Warn = (code, message) => {
      warnings.push({ code, message });
      repository.warn(code, message);
    };
    const note = (change: Partial<Status>, lastRun: Omit<Status["lastRun"], "at">): void => {
      const next = { held: [], leftOut: [], waiting: 0, ...status, ...change };
      if (!options.dryRun) writeStatus(dataDir, key, { ...next, lastRun: { at: now().toISOString(), ...lastRun } });
    };
    let findings: Findings = {};
    try {
      const { agreed: before, fingerprint } = status ?? {};
      const hasChanged = !fingerprint || !isUnchanged(fingerprint);
      const position = !hasChanged && before?.vault === vault.id && before.terms === terms && before.position;
      const loadRun = () => import("./run.js");
      const [isInStep] = position
        ? await whileWaiting(openStore(repository, source.label).isAt(position), loadRun)
        : [];
      if (position && isInStep) {
        note({ equalAt: now().toISOString() }, { warnings: status?.lastRun.warnings ?? [] });
        return { snapshot_id: position.newest || null, pushed: [], pulled: [], merged: [], held: [], conflicts: [] };
      }
      const { SyncRun } = await loadRun();
      const run = new SyncRun({ ...repository, warn }, source, options, status);
      findings = run.findings;
      const result = await run.run({ hasChanged });
      const { equalTo, ...found } = findings;
      const equal = equalTo !== undefined && { equalAt: now().toISOString() };
      const agreed = equalTo ? { vault: vault.id, terms, position: equalTo } : undefined;
      note({ fingerprint: undefined, ...found, ...equal, agreed }, { warnings });
      return result;
    } catch (error) {
      note(findings, { error: asColonyMemoryError(error).toJSON(), warnings });
      throw error;
    }
  };
  return options.dryRun ? sync() : inTurn(dataDir, key, sync);
}

/** Other patterns take other files, and other keys may not open or trust the label. */
function termsOf({ keys }: Repository, { exclude = [] }: SyncSource): string {
  return sha256Hex(JSON.stringify([exclude, keys.cipher?.recipients, keys.signer?.did, keys.enforced]));
}

import { gzipSync } from "node:zlib";
import { quote } from "../errors.js";
import type { Documents } from "../format/documents.js";
import { roomLeft } from "../vault/port.js";
import type { LabelStore } from "./label.js";
import type { Repository } from "./store.js";

/**
 * Mildest first. A stage applies once less than `freeShare` of the vault is free, or less than room for `freeBases`
 * whole copies of the memory: erasing writes a new base before the old one goes, and a backup may write one too.
 */
const STAGES = [
  { freeShare: 0.5, freeBases: 3, retention: { keep: 200, daily: 30, weekly: 26, monthly: 120 } },
  { freeShare: 0.3, freeBases: 2.7, retention: { keep: 50, daily: 14, weekly: 8, monthly: 24 } },
  { freeShare: 0.15, freeBases: 2.4, retention: { keep: 14, daily: 7, weekly: 4, monthly: 12 } },
];
/** Erasing rewrites history and spends the hour's writes, so it waits until this share of the snapshots can go. */
const WORTHWHILE_SHARE = 0.25;

/** What the documents take in the vault when stored whole. */
export function storedSize(documents: Documents): number {
  return (gzipSync([...documents].flat().join("\n")).length * 4) / 3;
}

/** Thins a format 2 label by day, week and month, no further than the free room calls for. Returns how many went. */
export async function thin(repository: Repository, store: LabelStore, documents: Documents): Promise<number> {
  const { vault, warn } = repository;
  if (!vault.metered) return 0;
  let usage = await vault.usage();
  const quota = usage.quota_bytes;
  // The memory is within what is used, so this much room holds two more copies of it.
  if (!quota || roomLeft(usage) >= quota * 0.7) return 0;
  const base = storedSize(documents);
  let removed = 0;
  for (const { freeShare, freeBases, retention } of STAGES) {
    if (roomLeft(usage) >= Math.max(quota * freeShare, base * freeBases)) break;
    const policy = { ...retention, sparesGuardPins: true };
    const [{ snapshots }, due] = [await store.summary(), await store.prune(policy, { dryRun: true })];
    if (due === 0 || due < snapshots * WORTHWHILE_SHARE) continue;
    const count = await store.prune(policy);
    removed += count;
    const kept = `The newest ${retention.keep}, the pinned ones and one for each recent day, week and month stay.`;
    warn("HISTORY_THINNED", `The vault is filling, so ${count} old snapshots of ${quote(store.label)} went. ${kept}`);
    usage = await vault.usage();
  }
  return removed;
}

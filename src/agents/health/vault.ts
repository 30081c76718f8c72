// The vault's room, each label in it, and the last backup of a memory that is not kept by sync.
import type { Settings } from "../../config/settings.js";
import { vaultName } from "../../config/vault-target.js";
import { quote, quoteSome } from "../../errors.js";
import { changesBetween, type Documents } from "../../format/documents.js";
import type { LabelStore } from "../../repository/label.js";
import { isReserved } from "../../repository/label-name.js";
import { findLoss } from "../../repository/wipe-guard.js";
import { counted } from "../../text/amounts.js";
import type { Usage } from "../../vault/port.js";
import { readNote } from "../notes.js";
import { Attention, daysSince } from "./checks.js";

const NEARLY_FULL = 0.9;
export const USUAL_MAX_AGE_DAYS = 7;
/** A label that nobody has tried for so long was given up. */
const REFUSAL_DAYS = 30;

export function examineQuota({ quota_bytes: quota, used_bytes: used }: Usage): string {
  if (!quota) return `${used} bytes are used, and the vault states no quota.`;
  const state = `${used} of ${quota} bytes are used (${Math.round((100 * used) / quota)}%).`;
  if (used < quota * NEARLY_FULL) return state;
  throw new Attention(`${state} Run \`colony-memory prune\`, or \`colony-memory copy\` to a larger vault.`);
}

export async function examineLabel(store: LabelStore, settings: Settings): Promise<string> {
  const { label, format, encrypted, snapshots } = await store.summary();
  if (snapshots > 0) await store.read(undefined, { verify: true, uncached: true });
  const migrate = `Run \`colony-memory migrate --label ${label}\`.`;
  if (settings.secret && !encrypted) throw new Attention(`It is not encrypted, so backups to it fail. ${migrate}`);
  if (format === 1 && settings.format !== 1) {
    const unless = "If the Python library still reads it, set COLONY_MEMORY_FORMAT=1.";
    throw new Attention(`It is still in format 1, which stores every snapshot whole. ${migrate} ${unless}`);
  }
  if (snapshots > 1 && !isReserved(label)) await checkNoShrink(store);
  const state = `${counted(snapshots, "snapshot")} in format ${format}${encrypted ? ", encrypted" : ""}`;
  return snapshots > 0 ? `${state}; the newest restores.` : `${state}.`;
}

/** Until the next change, or until the user takes the wipe guard's pin off. */
async function checkNoShrink(store: LabelStore): Promise<void> {
  const [newest, previous] = await store.list({ limit: 2 });
  if (!newest || !previous?.pinned || previous.side) return;
  const documentsOf = async (id: string) => (await store.read(id, { verify: true })).documents;
  const [before, after] = [await documentsOf(previous.snapshot_id), await documentsOf(newest.snapshot_id)];
  const loss = findLoss(before, after);
  if (!loss) return;
  const undo = `colony-memory revert ${newest.snapshot_id} --label ${store.label}`;
  const accept = `colony-memory pin ${previous.snapshot_id} --no-pinned --label ${store.label}`;
  throw new Attention(`${loss.reason} \`${undo}\` undoes that. If it was meant, run \`${accept}\`.`, "SHRINK");
}

export function checkNoRefusal({ dataDir, vault }: Settings): void {
  const refusal = readNote(dataDir, "refusals")?.backups.findLast(
    (one) => one.vault === vaultName(vault) && daysSince(one.at) < REFUSAL_DAYS,
  );
  if (!refusal?.error) return;
  const problem = `The last backup of ${quote(refusal.label)}, at ${refusal.at}, failed. ${refusal.error.message}`;
  throw new Attention(
    `${problem} Then run that \`colony-memory backup\` or \`auto-backup\` again.`,
    refusal.error.code,
  );
}

/** `onDisk` is the memory folder, if one is set. Without it, only a given `maxDays` can call a backup too old. */
export async function examineAge(store: LabelStore, onDisk: Documents | undefined, maxDays?: number): Promise<string> {
  const { info, documents } = await store.read(undefined, { verify: true });
  const days = daysSince(info.created_at);
  const state = `${quote(store.label)} was backed up at ${info.created_at}, ${Math.floor(days)} days ago.`;
  const mend = "Run `colony-memory backup`.";
  if (!onDisk) {
    if (days > (maxDays ?? Infinity))
      throw new Attention(`${state} If the memory has changed since, backups have stopped. ${mend}`);
    return `${state} With COLONY_MEMORY_DIR set, this also tells what is unsaved.`;
  }
  const { added, modified } = changesBetween(documents, onDisk);
  const unsaved = [...modified, ...added];
  if (unsaved.length === 0) return `${state} Nothing is unsaved.`;
  if (days <= (maxDays ?? USUAL_MAX_AGE_DAYS)) return `${state} Unsaved: ${quoteSome(unsaved)}.`;
  throw new Attention(`${state} Unsaved: ${quoteSome(unsaved)}. Backups have stopped. ${mend}`);
}

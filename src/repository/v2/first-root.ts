import { encodeFiles } from "../../format/v2/files.js";
import { rootName } from "../../format/v2/names.js";
import type { History } from "./history.js";
import { ConditionsIgnored } from "./refusals.js";
import type { Session } from "./session.js";

/** Writes a label's empty root, so that no pack ever lacks one. False if another writer made it first. */
export async function createRoot(session: Session, { root }: History): Promise<boolean> {
  const { vault, keys } = session.repository;
  const { cipher, signer } = keys;
  const recipients = cipher?.recipients ?? [];
  const { content } = await encodeFiles({ ...root, recipients }, signer, cipher && { cipher, recipients });
  await vault.put(rootName(root.label), content, { ifAbsent: true });
  session.forget();
  return (await session.history()).root.epoch === root.epoch;
}

/** Once per vault: rewrites the still empty root under a false condition, which must be refused. */
export async function proveConditions(session: Session, { reading: { file }, root }: History): Promise<void> {
  const { vault } = session.repository;
  if (!file) return;
  if (root.generation === 0 && (file.etag === null || !session.notes.conditionsProven)) {
    if (file.etag !== null && !(await vault.put(rootName(root.label), file.content, { ifMatch: '"never-a-tag"' }))) {
      return session.notes.noteConditionsProven();
    }
    await vault.remove(rootName(root.label));
    session.forget();
    throw new ConditionsIgnored();
  }
  if (file.etag === null) throw new ConditionsIgnored();
}

import { ColonyMemoryError, hasCode, quote } from "../../../errors.js";
import { checkDocuments, digestOf } from "../../../format/documents.js";
import { type Redaction, redactor, redactText } from "../../../format/redact.js";
import { describe } from "../../../format/v2/record.js";
import { leftoversOf } from "../../migration/leftovers.js";
import { type Step, verifiedContent } from "../history.js";
import type { Session } from "../session.js";
import { removeFiles } from "./collect.js";
import { erase } from "./erase.js";
import type { Revision } from "./rewrite.js";

/** Returns how many snapshots changed. Their ids stay. */
export async function purgeV2(session: Session, redaction: Redaction, dryRun: boolean): Promise<number> {
  const { keys, warn, progress } = session.repository;
  const redact = redactor(redaction);
  const changesIn = ({ record, replay }: Step) => {
    const { message } = record.description.meta;
    const cleaned = message && redaction.text ? redactText(message, redaction.text) : message;
    const documents = redact(replay.documents());
    return documents || cleaned !== message ? { documents, message: cleaned } : undefined;
  };
  const revise = async (step: Step): Promise<Revision | undefined> => {
    const change = changesIn(step);
    if (!change) return undefined;
    const { description } = step.record;
    progress(`Purging ${description.meta.snapshot_id}`);
    // Damage must not come out with a fresh hash, nor a forgery with our signature.
    const before = verifiedContent(step);
    const claim = (await session.history()).claim(description, () => step.replay.names());
    const trusted = await keys.isTrusted(claim).catch((error: unknown) => {
      if (hasCode(error, "SIGNATURE_INVALID")) return false;
      throw error;
    });
    const signer = trusted ? keys.signer : undefined;
    if (description.signature && !signer) {
      warn(
        "SIGNATURE_DROPPED",
        "Purged snapshots lost their signatures, as there is no key, or they were not trusted.",
      );
    }
    if (change.documents) checkDocuments(change.documents);
    const meta = { ...description.meta, ...digestOf(change.documents ?? before.documents), message: change.message };
    const content = { documents: change.documents ?? before.documents };
    return { description: describe(meta, content, session.label, signer), content };
  };

  const history = await session.history();
  const leftovers = await leftoversOf(history);
  const unreachable = leftovers ? leftovers.passed.length + leftovers.newer.length : 0;
  if (unreachable > 0) {
    const problem = `${unreachable} snapshots of ${quote(session.label)} are still in format 1, which cannot be purged.`;
    throw new ColonyMemoryError("INVALID_ARGS", `${problem} Run migrate, or remove them with delete_snapshot.`);
  }
  if (dryRun) {
    let count = 0;
    for (const chain of history.chains) for await (const step of history.steps(chain)) if (changesIn(step)) count++;
    return count;
  }
  const { revised } = await erase(session, { revise });
  await removeFormat1Orphans(session);
  return revised;
}

/** Parts of interrupted format 1 backups. They restore nothing, yet hold text. */
export async function removeFormat1Orphans(session: Session): Promise<void> {
  const view = (await leftoversOf(await session.history()))?.view;
  const orphans = [...(view?.files ?? [])].filter(([id]) => !view?.ids.includes(id));
  await removeFiles(
    session,
    orphans.flatMap(([, files]) => files),
  );
}

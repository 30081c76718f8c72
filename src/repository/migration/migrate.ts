import { asColonyMemoryError, ColonyMemoryError } from "../../errors.js";
import type { Migration } from "../store.js";
import { collect, collectEverything, unusedFiles } from "../v2/garbage/collect.js";
import type { History } from "../v2/history.js";
import { repack } from "../v2/repack.js";
import type { Session } from "../v2/session.js";
import { importFormat1 } from "./import.js";
import { adoptionUnfinished, Format1Files, importedFiles, isTrusted } from "./unmigrated.js";

/** Each step finds what is left to do in the vault, so a run that was stopped goes on where it ended. */
export async function migrate(session: Session): Promise<Migration> {
  const { keys, warn } = session.repository;
  keys.checkCanWrite();
  if (session.adopting && !keys.signer) {
    throw new ColonyMemoryError("MISSING_SECRET", "--adopt signs history, so it needs a secret or a signing seed.");
  }
  const files = new Format1Files(session);
  await checkAllTrusted(files);
  const before = await remainingIn(files);
  let migrated = 0;
  try {
    migrated += await repack(session, (history) => recipientsOf(history));
    for await (const count of importFormat1(files, { everything: true })) migrated += count;
    const { reading } = await session.history();
    if (reading.file && keys.cipher) {
      await files.collectWithOrphans();
      await collectEverything(session);
    } else if (reading.file) {
      await collect(session);
      await files.collect();
    }
  } catch (error) {
    const failure = asColonyMemoryError(error);
    const remaining = await remainingIn(files).catch(() => before);
    const account = `${migrated} snapshots were migrated, and ${remaining} remain; run migrate${session.adopting ? " --adopt" : ""} again to go on. ${failure.message}`;
    const rationed = failure.retryable && failure.code !== "VAULT_UNAVAILABLE";
    if (!rationed || remaining === 0 || (migrated === 0 && remaining >= before)) throw failure.retold(account);
    warn("MIGRATE_INCOMPLETE", account);
    return { migrated, remaining };
  }
  const remaining = await remainingIn(files);
  if (remaining > 0) {
    warn(
      "MIGRATE_INCOMPLETE",
      `${remaining} snapshots do not restore, and stay in format 1. delete_snapshot removes them.`,
    );
  }
  return { migrated, remaining };
}

function recipientsOf({ repository: { keys }, root, reading }: History): string[] | undefined {
  return keys.cipher && [...new Set([...(reading.trusted === true ? root.recipients : []), ...keys.cipher.recipients])];
}

/** Before anything is imported: afterwards, untrusted history would no longer count as the newest. */
async function checkAllTrusted(files: Format1Files): Promise<void> {
  const { session } = files;
  const history = await session.history();
  if (session.adopting || !session.repository.keys.enforced) return;
  const { view, passed, unadopted } = await files.read();
  const distrusted = await Promise.all(
    passed.map(async (id) => (await view.readableManifest(id)) && !(await isTrusted(view, id))),
  );
  const count = distrusted.filter(Boolean).length;
  if (count > 0 && (history.root.generation === 0 || unadopted.length > 0))
    throw adoptionUnfinished(session.label, count);
}

async function remainingIn(files: Format1Files): Promise<number> {
  const history = await files.session.history();
  const unmigrated = await files.read();
  const { garbage, replaced } = unusedFiles(history);
  const { encrypted } = history.reading;
  const unencrypted = encrypted
    ? garbage.length + replaced.length
    : history.repository.keys.cipher
      ? history.live.size
      : 0;
  const { newer, passed, imported } = unmigrated;
  const sideFiles = history.reading.file && importedFiles(unmigrated).length > 0 ? 1 : 0;
  return unencrypted + Math.max(newer.length + passed.length + imported.length, sideFiles);
}

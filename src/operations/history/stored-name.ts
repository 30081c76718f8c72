import { invalidArguments, quote } from "../../errors.js";
import type { SnapshotStore, Visit } from "../../repository/store.js";
import { nearestOf } from "../../text/suggest.js";

/** The stored name that `given` means in this snapshot. If none, the error says where else to look. */
export async function nameIn(
  store: SnapshotStore,
  { info, documents }: Pick<Visit, "info" | "documents">,
  given: string,
): Promise<string> {
  if (documents.has(given)) return given;
  const plain = given.replace(/^\.[\\/]/, "").normalize();
  const same = [...documents.keys()].find((name) => name.normalize() === plain);
  if (same !== undefined) return same;
  const holder = (await store.list()).find(({ doc_names }) => doc_names.includes(plain));
  const elsewhere = holder ? ` The newest snapshot that has it is ${holder.snapshot_id}.` : "";
  const problem = `Snapshot ${info.snapshot_id} has no file ${quote(given)}.`;
  throw invalidArguments(problem + elsewhere + nearestOf(given, documents.keys()));
}

import * as z from "zod/mini";
import { invalidArguments, quote } from "../../errors.js";
import { snapshotFor } from "../../repository/choose-snapshot.js";
import type { SnapshotStore, Visit } from "../../repository/store.js";
import { bytesOf } from "../../text/binary-form.js";
import { nearestOf } from "../../text/suggest.js";
import { operation } from "../operation.js";
import { described, label, snapshotId, time, word } from "../schemas.js";
import { storeFor } from "../stores.js";

export default operation({
  summary: "Print one file's bytes, as a snapshot has them.",
  effect: "read",
  // A request has restore with names.
  faces: ["library"],
  args: z.strictObject({
    name: described(word(), "The file."),
    label: label(),
    snapshot_id: snapshotId(),
    at: time("The file as of this time"),
  }),
  result: z.string(),
  words: ["name"],
  examples: [{ name: "MEMORY.md" }, { name: "MEMORY.md", at: "tuesday" }],

  async run(args, context) {
    const store = await storeFor(context, args.label, "read");
    const snapshot = await store.read(await snapshotFor(store, args, context), { verify: true });
    return snapshot.documents.get(await nameIn(store, snapshot, args.name)) ?? "";
  },

  output: (document) => ({ stdout: bytesOf(document) }),
});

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

import * as z from "zod/mini";
import { snapshotFor } from "../../repository/choose-snapshot.js";
import { bytesOf } from "../../text/binary-form.js";
import { operation } from "../operation.js";
import { described, label, snapshotId, time, word } from "../schemas.js";
import { storeFor } from "../stores.js";
import { nameIn } from "./stored-name.js";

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

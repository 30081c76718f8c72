import * as z from "zod/mini";
import { invalidArguments, quote } from "../../errors.js";
import { dropPassages } from "../../facts/passages/location.js";
import { isSnapshotId, shortId } from "../../format/names.js";
import { fullId, meansLatest } from "../../repository/choose-snapshot.js";
import { operation } from "../operation.js";
import { described, label } from "../schemas.js";
import { storeFor } from "../stores.js";

export default operation({
  summary: "Delete one snapshot. Succeeds if it is already gone.",
  effect: "destroy",
  faces: ["request"],
  args: z.strictObject({
    label: label(),
    snapshot_id: described(z.string(), "Which snapshot: its id, or its short id.", { value: "ID" }),
  }),
  result: z.null(),
  words: ["snapshot_id"],
  examples: [{ snapshot_id: "20260601T093000140891Z-204f89" }],

  async run({ label, snapshot_id: given }, context) {
    const store = await storeFor(context, label, "write");
    const id = meansLatest(given) ? (await store.latest())?.snapshot_id : await fullId(store, given);
    // A retry of "latest" would delete the next one too, and the start of an id may come to fit another.
    if (id !== undefined && id !== given.trim() && shortId(id) !== given.trim().toLowerCase()) {
      throw invalidArguments(`delete_snapshot never guesses. If ${quote(given)} means ${id}, give that id.`);
    }
    dropPassages(context.settings.cacheDir, store.label);
    if (id !== undefined && isSnapshotId(id)) await store.remove(id);
    else context.warn("NO_MATCH", `No snapshot has the id ${quote(given)}, so nothing was deleted.`);
    return null;
  },

  print: () => "That snapshot is not in the vault now.",
});

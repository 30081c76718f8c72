import * as z from "zod/mini";
import { givenDocuments } from "../../format/documents.js";
import { FORMAT_1 } from "../../format/v1/manifest.js";
import { snapshotFor } from "../../repository/choose-snapshot.js";
import { operation } from "../operation.js";
import { documentMap, label, option, snapshotId } from "../schemas.js";
import { storeFor } from "../stores.js";

export default operation({
  summary: "Shape documents, or a snapshot, as the memory of a Progenly parent.",
  effect: "read",
  faces: ["request"],
  args: z.strictObject({
    documents: option(documentMap(), "The memory, as {name: text}. Default: a stored snapshot."),
    label: label(),
    snapshot_id: snapshotId(),
  }),
  result: z.object({ memory: documentMap(), memory_format: z.string() }),
  examples: [{}],

  async run(args, context) {
    if (args.documents) return { memory: Object.fromEntries(givenDocuments(args.documents)), memory_format: FORMAT_1 };
    const store = await storeFor(context, args.label, "read");
    const { documents } = await store.read(await snapshotFor(store, args, context), { verify: true });
    return { memory: Object.fromEntries(documents), memory_format: FORMAT_1 };
  },

  brief: ({ memory }) => ({ documents: memory }),
});

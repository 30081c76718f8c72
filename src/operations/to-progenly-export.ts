import { FORMAT_1 } from "../format/v1/manifest.js";
import type { Context } from "./context.js";
import type { ArgumentsOf, ResultOf } from "./define.js";
import { givenDocuments } from "./given-documents.js";
import type { toProgenlyExport } from "./snapshot-table.js";
import { storeFor } from "./stores.js";

export async function run(
  args: ArgumentsOf<typeof toProgenlyExport>,
  context: Context,
): Promise<ResultOf<typeof toProgenlyExport>> {
  const documents = args.documents
    ? givenDocuments(args.documents)
    : (await (await storeFor(context, args.label, "read")).read(args.snapshot_id, { verify: true })).documents;
  return { memory: Object.fromEntries(documents), memory_format: FORMAT_1 };
}

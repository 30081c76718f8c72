import { invalidArguments } from "./arguments.js";
import type { Context } from "./context.js";
import type { ArgumentsOf, ResultOf } from "./define.js";
import type { backup } from "./document-table.js";
import { givenDocuments } from "./given-documents.js";
import { storeFor } from "./stores.js";

export async function run(args: ArgumentsOf<typeof backup>, context: Context): Promise<ResultOf<typeof backup>> {
  const documents = givenDocuments(args.documents);
  if (documents.size === 0) throw invalidArguments("documents is empty. Give at least one {name: text}.");
  const store = await storeFor(context, args.label, "write");
  return store.backup({ documents, keep: args.prune_keep, format: context.settings.format });
}

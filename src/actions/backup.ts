import { invalidArguments } from "./arguments.js";
import type { Context } from "./context.js";
import type { ArgumentsOf, ResultOf } from "./define.js";
import { givenDocuments } from "./given-documents.js";
import type { backup } from "./snapshot-table.js";
import { storeFor } from "./stores.js";

export async function run(args: ArgumentsOf<typeof backup>, context: Context): Promise<ResultOf<typeof backup>> {
  const documents = givenDocuments(args.documents);
  if (documents.size === 0) throw invalidArguments("documents is empty. Give at least one {name: text}.");
  const store = await storeFor(context, args.label, "write");
  return store.backup({ documents, retention: args.prune_keep === undefined ? undefined : { keep: args.prune_keep } });
}

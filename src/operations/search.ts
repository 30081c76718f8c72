import type { Snapshot, SnapshotStore } from "../repository/store.js";
import { type Hit, LineSearch } from "../text/line-search.js";
import { invalidArguments } from "./arguments.js";
import type { Context } from "./context.js";
import type { ArgumentsOf, ResultOf } from "./define.js";
import type { search } from "./document-table.js";
import { storeFor } from "./stores.js";

const DEFAULT_LIMIT = 10;

export async function run(args: ArgumentsOf<typeof search>, context: Context): Promise<ResultOf<typeof search>> {
  if (args.query.trim() === "") throw invalidArguments("query is blank. Give the words to look for.");
  const store = await storeFor(context, args.label, "read");
  const lines = new LineSearch(args.query);
  const last = args.history ? await searchReplacedText(store, lines, context) : undefined;
  const newest = last ?? (await store.read(undefined, { verify: true }));
  lines.addNewest(newest.info.snapshot_id, newest.documents);
  const hits = lines.best(args.limit ?? DEFAULT_LIMIT);
  return args.max_bytes === undefined ? hits : within(args.max_bytes, hits, context);
}

/** Returns the last snapshot of the walk. */
async function searchReplacedText(store: SnapshotStore, lines: LineSearch, context: Context) {
  let previous: Snapshot | undefined;
  let count = 0;
  for await (const snapshot of store.walk()) {
    context.progress(`Searching snapshot ${++count}`);
    const id = previous?.info.snapshot_id ?? "";
    previous?.documents.forEach((text, name) => {
      const next = snapshot.documents.get(name);
      if (next !== text) lines.addReplaced(id, name, text, next);
    });
    previous = snapshot;
  }
  return previous;
}

function within(maxBytes: number, hits: Hit[], context: Context): Hit[] {
  let bytes = "[".length;
  const kept = hits.filter((hit) => {
    bytes += Buffer.byteLength(JSON.stringify(hit)) + ",".length;
    return bytes <= maxBytes;
  });
  if (kept.length < hits.length) {
    context.warn("TRUNCATED", `${hits.length - kept.length} of ${hits.length} hits did not fit in max_bytes.`);
  }
  return kept;
}

import * as z from "zod/mini";
import { invalidArguments } from "../../errors.js";
import { textsOf } from "../../format/documents.js";
import type { SnapshotStore } from "../../repository/store.js";
import { type Hit, LineSearch } from "../../text/line-search.js";
import type { Context } from "../context.js";
import { operation } from "../operation.js";
import { atLeast, described, label, option } from "../schemas.js";
import { storeFor } from "../stores.js";

const DEFAULT_LIMIT = 10;

const MAX_QUERY_LENGTH = 2000;

export default operation({
  summary: "Find lines in the newest snapshot, or in all history.",
  effect: "read",
  faces: ["request", "mcp", "hermes"],
  args: z.strictObject({
    query: described(z.string().check(z.maxLength(MAX_QUERY_LENGTH)), "Words or a phrase. Punctuation is just text.", {
      phrase: true,
    }),
    label: label(),
    history: option(z.boolean(), "Also search text that has since been changed or removed."),
    limit: option(atLeast(1), "At most this many hits. Default: 10."),
    max_bytes: option(atLeast(1), "Only as many hits as fit in this many bytes of JSON."),
  }),
  result: z.array(
    z.object({
      name: z.string(),
      snapshot_id: z.string(),
      line: z.int(),
      excerpt: z.string(),
      score: z.number(),
      removed: z.boolean(),
    }),
  ),
  words: ["query"],
  examples: [{ query: "staging database", history: true }],

  async run(args, context) {
    if (args.query.trim() === "") throw invalidArguments("query is blank. Give the words to look for.");
    const store = await storeFor(context, args.label, "read");
    const lines = new LineSearch(args.query, args.limit ?? DEFAULT_LIMIT);
    const newest = await (args.history
      ? searchReplacedText(store, lines, context)
      : store.read(undefined, { verify: true }));
    for (const [name, text] of textsOf(newest.documents)) lines.addNewest(newest.info.snapshot_id, name, text);
    const hits = lines.best();
    return args.max_bytes === undefined ? hits : within(args.max_bytes, hits, context);
  },

  print(hits, terminal, args) {
    const lines = hits.map(({ name, line, excerpt, removed, snapshot_id }) => {
      const gone = removed ? terminal.paint("yellow", `  removed; last in ${terminal.line(snapshot_id)}`) : "";
      return `${terminal.paint("cyan", `${terminal.line(name)}:${line}`)}${gone}\n  ${terminal.line(excerpt)}`;
    });
    return lines.join("\n") || `Nothing found.${args.history ? "" : " --history also searches text that was removed."}`;
  },
});

/** Returns the newest snapshot. */
async function searchReplacedText(store: SnapshotStore, lines: LineSearch, context: Context) {
  const { readHistory } = await import("../../history/steps.js");
  return readHistory(store, context, ({ parent = "", before, after }) => {
    const next = textsOf(after);
    for (const [name, text] of textsOf(before)) lines.addReplaced(parent, name, text, next.get(name));
  });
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

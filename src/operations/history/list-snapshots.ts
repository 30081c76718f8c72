import * as z from "zod/mini";
import { quote } from "../../errors.js";
import { changedNames, changesBetween, type Documents, textsOf } from "../../format/documents.js";
import { timeOf } from "../../repository/choose-snapshot.js";
import type { Info, Listed, SnapshotStore } from "../../repository/store.js";
import type { LineCounts } from "../../text/patch.js";
import { nearestOf } from "../../text/suggest.js";
import type { Context } from "../context.js";
import { operation } from "../operation.js";
import { atLeast, changes, info, label, option, time, word } from "../schemas.js";
import { fromLabels } from "../stores.js";

const args = z.strictObject({
  label: label("Which memory. Default: all."),
  limit: option(atLeast(1), "At most this many."),
  name: option(word(), "Only snapshots that changed this document."),
  session: option(word(), "Only snapshots that this session made.", { value: "ID" }),
  since: time("Only snapshots from this time on"),
  lines: option(z.boolean(), "Also count the lines that each snapshot added and removed."),
});

const result = z.array(
  z.extend(info(), {
    changes: z.nullable(changes()),
    lines: z.optional(z.nullable(z.object({ added: z.int(), removed: z.int() }))),
  }),
);

type Arguments = z.output<typeof args>;
type Result = z.output<typeof result>;

export default operation({
  summary: "List snapshots, newest first.",
  effect: "read",
  faces: ["request", "mcp", "hermes"],
  args,
  result,
  examples: [{ limit: 10 }],

  async run(args, context) {
    const histories = await fromLabels(context, args.label, (store) => historyOf(store, args, context));
    return interleave(histories).slice(0, args.limit);
  },

  print(history, terminal) {
    if (history.length === 0) return "No snapshots.";
    const rows = history.map((info) => {
      const marks = (["pinned", "signed", "encrypted"] as const).filter((mark) => info[mark]);
      const { snapshot_id, created_at, label, doc_names, byte_size, message } = info;
      const cells = [
        snapshot_id,
        terminal.time(created_at),
        label,
        String(doc_names.length),
        terminal.size(byte_size),
        marks.join(" "),
      ];
      return [...cells, message ?? ""].map((cell) => terminal.shortened(terminal.line(cell), 60));
    });
    return terminal.table(rows, ["snapshot", "time", "label", "files", "size", "state", "message"]);
  },
});

async function historyOf(store: SnapshotStore, args: Arguments, context: Context): Promise<Result> {
  const { limit, name, session, since, lines } = args;
  const filtered = (name ?? session ?? since) !== undefined;
  const all = await store.list({ limit: filtered ? undefined : limit, exact: name !== undefined });
  let history = all;
  const unknown = (what: string, given: string, known: Iterable<string>): void =>
    context.warn("NO_MATCH", `${quote(store.label)} has no ${what} ${quote(given)}.${nearestOf(given, known)}`);
  let counts = (_: string): boolean => true;
  if (name !== undefined) {
    const { matching } = await import("../../text/select-names.js");
    const changedIn = ({ changes }: Listed): string[] => (changes ? changedNames(changes) : []);
    const known = new Set(history.flatMap(changedIn));
    const names = new Set(matching(name, known));
    if (names.size === 0) unknown("document", name, known);
    counts = (changed) => names.has(changed);
    history = history.filter((info) => changedIn(info).some(counts));
  }
  if (session !== undefined) {
    const known = history.flatMap(({ origin }) => origin?.session ?? []);
    if (!known.includes(session)) unknown("session", session, known);
    history = history.filter(({ origin }) => origin?.session === session);
  }
  if (since !== undefined) {
    const { start } = await (await import("../../text/time.js")).parseTime("since", since, context.now());
    history = history.filter((info) => timeOf(info) >= start);
  }
  history = history.slice(0, limit);
  if (!lines || history.length === 0) return history;
  const ids = new Set(history.map((info) => info.snapshot_id));
  const depth = all.findLastIndex((info) => ids.has(info.snapshot_id)) + 1;
  const counted = await store.list({ limit: depth, lines: { ids, count: await lineCounter(counts, context) } });
  // Assigned, since a copy would spell out every entry's names.
  return counted
    .filter((info) => ids.has(info.snapshot_id))
    .map((info) => Object.assign(info, { lines: info.lines ?? null }));
}

/** Counts the changed lines of the documents that `counts` accepts. */
async function lineCounter(counts: (name: string) => boolean, { progress }: Context) {
  const { countChangedLines } = await import("../../text/patch.js");
  let done = 0;
  return (before: Documents, after: Documents): LineCounts => {
    progress(`Counting lines: ${++done} snapshots`);
    const total = { added: 0, removed: 0 };
    const [old, now] = [textsOf(before), textsOf(after)];
    for (const name of changedNames(changesBetween(before, after)).filter(counts)) {
      const { added, removed } = countChangedLines(old.get(name), now.get(name));
      total.added += added;
      total.removed += removed;
    }
    return total;
  };
}

/** Merges labels by id, which tells the time, and keeps each label's own order, which does not depend on it. */
function interleave<T extends Info>(histories: T[][]): T[] {
  const ranked = histories.flatMap((history) => {
    let rank = "~";
    return history.map((info) => {
      if (info.snapshot_id < rank) rank = info.snapshot_id;
      return { info, rank };
    });
  });
  return ranked
    .sort((left, right) => Number(left.rank < right.rank) - Number(left.rank > right.rank))
    .map(({ info }) => info);
}

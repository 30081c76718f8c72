import * as z from "zod/mini";
import { invalidArguments, quoteSome } from "../../errors.js";
import {
  changedNames,
  changesBetween,
  changesTo,
  type Documents,
  documentsOf,
  textsOf,
} from "../../format/documents.js";
import { byCodePoint } from "../../format/json.js";
import type { Terminal } from "../../local/terminal.js";
import { snapshotFor } from "../../repository/choose-snapshot.js";
import type { SnapshotStore } from "../../repository/store.js";
import { mapLines } from "../../text/lines.js";
import { countChangedLines, patchOf } from "../../text/patch.js";
import { Text } from "../../text/text.js";
import { refuseWithout } from "../arguments.js";
import type { Context } from "../context.js";
import { documentsOnDisk, sourceAt } from "../folders.js";
import { operation } from "../operation.js";
import { atLeast, changes, fileFilters, label, names, option, snapshotId, time, words } from "../schemas.js";
import { storeFor } from "../stores.js";
import { asMember } from "../undecoded.js";

const args = z.strictObject({
  label: label(),
  snapshot_id: snapshotId(),
  base: snapshotId("The snapshot to compare it with. Default: the one before it."),
  at: time("In place of base, the memory as of this time"),
  names: names(),
  from: option(words(), "Compare these files and folders with the snapshot instead.", { value: "PATH" }),
  ...fileFilters(),
  stat: option(z.boolean(), "Count the lines changed in each document, in place of the patch."),
  max_bytes: option(atLeast(1), "Keep the patch within this many bytes, by leaving out whole documents."),
});

const count = z.object({ name: z.string(), added: z.int(), removed: z.int() });

type Arguments = z.output<typeof args>;

export default operation({
  summary: "Show what changed between two snapshots, or on disk since a snapshot.",
  effect: "read",
  faces: ["request", "mcp"],
  args,
  result: z.extend(changes(), {
    patch: z.string(),
    base: z.nullable(z.string()),
    snapshot_id: z.nullable(z.string()),
    stat: z.optional(z.array(count)),
  }),
  examples: [{ names: ["MEMORY.md"] }, { from: ["~/notes"] }, { at: "last week", stat: true }],

  async run(args, context) {
    refuseWithout("from", args, ["exclude", "extensions"]);
    const { before, after, ...ids } = await sides(args, context);
    let changes = changesBetween(before, after);
    if (args.names) {
      const { selectNames } = await import("../../text/select-names.js");
      const wanted = selectNames(args.names, [...before.keys(), ...after.keys()], context.warn);
      changes = changesTo(changes, (name) => wanted.has(name));
    }
    const changed = changedNames(changes).sort(byCodePoint);
    const [old, now] = [textsOf(before), textsOf(after)];
    if (args.stat) {
      const stat = changed.map((name) => ({ name, ...countChangedLines(old.get(name), now.get(name)) }));
      return { ...changes, patch: "", stat, ...ids };
    }
    const leftOut: string[] = [];
    function* patches(): Generator<Buffer> {
      let room = args.max_bytes ?? Infinity;
      for (const name of changed) {
        const patch = Text.from(patchOf(name, old.get(name), now.get(name)));
        if (patch.size > room) leftOut.push(name);
        else {
          room -= patch.size;
          yield* patch.pieces;
        }
      }
    }
    const patch = asMember(Text.from(patches()));
    if (leftOut.length > 0)
      context.warn("TRUNCATED", `To fit in max_bytes, the patch leaves out ${quoteSome(leftOut)}.`);
    return { ...changes, patch, ...ids };
  },

  print({ patch, added, modified, removed, stat }, terminal) {
    if (stat?.length) return statTable(stat, terminal);
    if (patch === "") return terminal.changes({ added, modified, removed }).join("\n") || "No differences.";
    let inHeader = false;
    const coloured = (line: string): string => {
      if (line.startsWith("diff ") || line.startsWith("@@")) inHeader = line.startsWith("diff ");
      const colour = inHeader ? "bold" : ({ "@": "cyan", "+": "green", "-": "red" } as const)[line.charAt(0)];
      return colour ? `${terminal.paint(colour, line.slice(0, -1))}\n` : line;
    };
    return mapLines(terminal.text(patch), coloured).slice(0, -1);
  },
});

async function sides({ from, ...args }: Arguments, context: Context) {
  const { at } = args;
  if (at !== undefined && args.base !== undefined) throw invalidArguments("Give at or base, not both.");
  const hasBase = (at ?? args.base) !== undefined;
  if (from && hasBase && args.snapshot_id !== undefined) {
    throw invalidArguments("from is compared with one snapshot. Give snapshot_id or base, not both.");
  }
  const source = await sourceAt(context, from, args.label);
  const store = await storeFor(context, source?.label ?? args.label, "read");
  const read = async (choice: { snapshot_id?: string; at?: string }) =>
    store.read(await snapshotFor(store, choice, context), { verify: true });
  if (from) {
    const { documents, unread } = await documentsOnDisk({ ...args, from }, context, { source, mayBeEmpty: true });
    const { info, documents: before } = await read({ snapshot_id: args.snapshot_id ?? args.base, at });
    const carried = [...textsOf(before)].filter(([name]) => unread(name));
    const after = documentsOf(new Map([...carried, ...textsOf(documents)]));
    return { before, after, base: info.snapshot_id, snapshot_id: null };
  }
  const { info, documents: after } = await read({ snapshot_id: args.snapshot_id });
  const baseId = hasBase ? args.base : await idBefore(store, info.snapshot_id);
  const base = baseId === null ? undefined : await read({ snapshot_id: baseId, at });
  const before: Documents = base?.documents ?? new Map();
  return { before, after, base: base?.info.snapshot_id ?? null, snapshot_id: info.snapshot_id };
}

function statTable(stat: z.output<typeof count>[], terminal: Terminal): string {
  const row = (title: string, added: number, removed: number): string[] => [
    title,
    terminal.paint("green", `+${added}`),
    terminal.paint("red", `-${removed}`),
  ];
  const total = (kind: "added" | "removed"): number => stat.reduce((sum, entry) => sum + entry[kind], 0);
  return terminal.table([
    ...stat.map(({ name, added, removed }) => row(terminal.line(name), added, removed)),
    row(terminal.paint("bold", terminal.counted(stat.length, "file")), total("added"), total("removed")),
  ]);
}

async function idBefore(store: SnapshotStore, id: string): Promise<string | null> {
  const [newest, second] = await store.list({ limit: 2 });
  if (newest?.snapshot_id === id && second) return second.snapshot_id;
  const ids = (await store.list()).map((info) => info.snapshot_id);
  return ids[ids.indexOf(id) + 1] ?? null;
}

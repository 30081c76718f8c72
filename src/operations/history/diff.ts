import * as z from "zod/mini";
import { invalidArguments } from "../../errors.js";
import { changesBetween, type Documents } from "../../format/documents.js";
import { byCodePoint } from "../../format/json.js";
import type { SnapshotStore } from "../../repository/store.js";
import { patchOf } from "../../text/patch.js";
import { quoteSome } from "../../text/quote-some.js";
import { refuseWithout } from "../arguments.js";
import type { Context } from "../context.js";
import { documentsOnDisk } from "../given-documents.js";
import { operation } from "../operation.js";
import { atLeast, changes, fileFilters, label, names, option, snapshotId, words } from "../schemas.js";
import { storeFor } from "../stores.js";

const args = z.strictObject({
  label: label(),
  snapshot_id: snapshotId(),
  base: snapshotId("The snapshot to compare it with. Default: the one before it."),
  names: names(),
  from: option(words(), "Compare these files and folders with the snapshot instead.", { value: "PATH" }),
  ...fileFilters(),
  max_bytes: option(atLeast(1), "Keep the patch within this many bytes, by leaving out whole documents."),
});

type Arguments = z.output<typeof args>;

export default operation({
  summary: "Show what changed between two snapshots, or on disk since a snapshot.",
  effect: "read",
  faces: ["request", "mcp"],
  args,
  result: z.extend(changes(), { patch: z.string(), base: z.nullable(z.string()), snapshot_id: z.nullable(z.string()) }),
  examples: [{ names: ["MEMORY.md"] }, { from: ["~/.hermes/memories"] }],

  async run(args, context) {
    refuseWithout("from", args, ["exclude", "extensions"]);
    const { before, after, ...ids } = await sides(args, context);
    const changes = changesBetween(before, after);
    if (args.names) {
      const { selectNames } = await import("../../text/select-names.js");
      const wanted = selectNames(args.names, [...before.keys(), ...after.keys()], context.warn);
      for (const kind of ["added", "modified", "removed"] as const) {
        changes[kind] = changes[kind].filter((name) => wanted.has(name));
      }
    }
    let patch = "";
    let room = args.max_bytes ?? Infinity;
    const leftOut: string[] = [];
    for (const name of Object.values(changes).flat().sort(byCodePoint)) {
      const piece = patchOf(name, before.get(name), after.get(name));
      const size = Buffer.byteLength(piece);
      if (size > room) leftOut.push(name);
      else [patch, room] = [patch + piece, room - size];
    }
    if (leftOut.length > 0)
      context.warn("TRUNCATED", `To fit in max_bytes, the patch leaves out ${quoteSome(leftOut)}.`);
    return { ...changes, patch, ...ids };
  },

  print({ patch, added, modified, removed }, terminal) {
    if (patch === "") return terminal.changes({ added, modified, removed }).join("\n") || "No differences.";
    let inHeader = false;
    const coloured = (line: string): string => {
      if (line.startsWith("diff ") || line.startsWith("@@")) inHeader = line.startsWith("diff ");
      const colour = inHeader ? "bold" : ({ "@": "cyan", "+": "green", "-": "red" } as const)[line.charAt(0)];
      return colour ? terminal.paint(colour, line) : line;
    };
    return terminal.text(patch).replace(/\n$/, "").split("\n").map(coloured).join("\n");
  },
});

async function sides({ from, ...args }: Arguments, context: Context) {
  if (from && args.base !== undefined && args.snapshot_id !== undefined) {
    throw invalidArguments("from is compared with one snapshot. Give snapshot_id or base, not both.");
  }
  const store = await storeFor(context, args.label, "read");
  const read = (id: string | undefined) => store.read(id, { verify: true });
  if (from) {
    const { documents: after } = await documentsOnDisk({ ...args, from }, context, { mayBeEmpty: true });
    const { info, documents: before } = await read(args.snapshot_id ?? args.base);
    return { before, after, base: info.snapshot_id, snapshot_id: null };
  }
  const { info, documents: after } = await read(args.snapshot_id);
  const base = args.base ?? (await idBefore(store, info.snapshot_id));
  const before: Documents = base === null ? new Map() : (await read(base)).documents;
  return { before, after, base, snapshot_id: info.snapshot_id };
}

async function idBefore(store: SnapshotStore, id: string): Promise<string | null> {
  const [newest, second] = await store.list({ limit: 2 });
  if (newest?.snapshot_id === id && second) return second.snapshot_id;
  const ids = (await store.list()).map((info) => info.snapshot_id);
  return ids[ids.indexOf(id) + 1] ?? null;
}

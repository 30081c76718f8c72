import { changesBetween, type Documents } from "../format/documents.js";
import { byCodePoint } from "../format/json.js";
import type { SnapshotStore } from "../repository/store.js";
import { patchOf } from "../text/patch.js";
import { quoteSome } from "../text/quote-some.js";
import { invalidArguments } from "./arguments.js";
import type { Context } from "./context.js";
import type { ArgumentsOf, ResultOf } from "./define.js";
import type { diff } from "./document-table.js";
import { documentsOnDisk, refuseWithout } from "./given-documents.js";
import { storeFor } from "./stores.js";

type Arguments = ArgumentsOf<typeof diff>;

export async function run(args: Arguments, context: Context): Promise<ResultOf<typeof diff>> {
  refuseWithout("from", args, ["exclude", "extensions"]);
  const { before, after, ...ids } = await sides(args, context);
  const changes = changesBetween(before, after);
  if (args.names) {
    const { selectNames } = await import("./select-names.js");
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
  if (leftOut.length > 0) context.warn("TRUNCATED", `To fit in max_bytes, the patch leaves out ${quoteSome(leftOut)}.`);
  return { ...changes, patch, ...ids };
}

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

import type { Warn } from "../errors.js";
import { asObject, type Documents } from "../format/documents.js";
import { quoteSome } from "../text/quote-some.js";
import { invalidArguments } from "./arguments.js";
import type { Context } from "./context.js";
import type { ArgumentsOf, ResultOf } from "./define.js";
import type { restore } from "./document-table.js";
import { boundaryOf, refuseWithout } from "./given-documents.js";
import { checkMayLowerTrust, storeFor } from "./stores.js";

export async function run(args: ArgumentsOf<typeof restore>, context: Context): Promise<ResultOf<typeof restore>> {
  const { verify = true, at, to, overwrite = false, dry_run: dryRun = false } = args;
  const { warn, progress } = context;
  if (!verify) checkMayLowerTrust(context, "verify: false", "--no-verify");
  if (at !== undefined && args.snapshot_id !== undefined) throw invalidArguments("Give at or snapshot_id, not both.");
  refuseWithout("to", args, ["overwrite", "dry_run"]);

  const store = await storeFor(context, args.label, "read");
  const id =
    at === undefined
      ? args.snapshot_id
      : await (await import("./point-in-time.js")).snapshotAt(store, at, context.now());
  progress("Reading the snapshot");
  let { info, documents } = await store.read(id, { verify });
  if (args.names) {
    const { selectNames } = await import("./select-names.js");
    documents = only(selectNames(args.names, [...documents.keys()], warn), documents);
  }
  if (args.max_bytes !== undefined) documents = within(args.max_bytes, documents, args.names !== undefined, warn);
  if (to === undefined) return asObject(documents);

  const { writeFolder } = await import("../files/write-folder.js");
  const outcome = writeFolder(to, documents, { boundary: boundaryOf(context), overwrite, dryRun, progress });
  return { ...outcome, snapshot_id: info.snapshot_id };
}

function only(names: Iterable<string>, documents: Documents): Documents {
  return new Map([...names].map((name) => [name, documents.get(name) ?? ""]));
}

/** Whole documents only: one that was cut short would lose its end at the next backup. */
function within(maxBytes: number, documents: Documents, keepOrder: boolean, warn: Warn): Documents {
  const names = [...documents.keys()];
  // An agent's main files lie at the top of its folder.
  if (!keepOrder) names.sort((left, right) => left.split("/").length - right.split("/").length);
  let room = maxBytes;
  const [kept, leftOut]: [string[], string[]] = [[], []];
  for (const name of names) {
    const size = Buffer.byteLength(documents.get(name) ?? "");
    (size > room ? leftOut : kept).push(name);
    if (size <= room) room -= size;
  }
  if (leftOut.length > 0) {
    const problem = `${leftOut.length} of ${names.length} documents did not fit in max_bytes: ${quoteSome(leftOut)}.`;
    warn("TRUNCATED", `${problem} Ask for them with names, and back up this part only with merge.`);
  }
  return only(kept, documents);
}

import * as z from "zod/mini";
import type { Warn } from "../../errors.js";
import type { Documents } from "../../format/documents.js";
import { quoteSome } from "../../text/quote-some.js";
import { refuseWithout } from "../arguments.js";
import { snapshotFor } from "../choose-snapshot.js";
import { operation } from "../operation.js";
import { atLeast, documentMap, label, names, option, snapshotId, strings, time, word } from "../schemas.js";
import { checkMayLowerTrust, storeFor } from "../stores.js";

const writeReport = z.object({
  written: strings(),
  unchanged: strings(),
  conflicts: strings(),
  snapshot_id: z.string(),
});

export default operation({
  summary: "Check a snapshot, then return its documents or write them to a folder.",
  effect: "destroy",
  onlyReads: ({ to }) => to === undefined,
  faces: ["request", "mcp", "hermes"],
  args: z.strictObject({
    label: label(),
    snapshot_id: snapshotId(),
    at: time("The memory as of this time"),
    names: names(),
    max_bytes: option(atLeast(1), "Only as many whole documents as fit in this many bytes."),
    to: option(word(), "Write the documents to this folder, instead of returning them.", { value: "FOLDER" }),
    overwrite: option(z.boolean(), "With to: replace files that differ."),
    dry_run: option(z.boolean(), "With to: tell what would be written, and write nothing."),
    verify: option(z.boolean(), "Check signatures. Hashes are always checked. Default: true.", { onByDefault: true }),
  }),
  result: z.union([documentMap(), writeReport]),
  examples: [{}, { to: "~/.hermes/memories" }, { at: "2 days ago", names: ["MEMORY.md"], to: ".", overwrite: true }],

  async run(args, context) {
    const { verify = true, to, overwrite = false, dry_run: dryRun = false } = args;
    const { warn, progress } = context;
    if (!verify) checkMayLowerTrust(context, "verify: false", "--no-verify");
    refuseWithout("to", args, ["overwrite", "dry_run"]);

    const store = await storeFor(context, args.label, "read");
    const id = await snapshotFor(store, args, context);
    progress("Reading the snapshot");
    let { info, documents } = await store.read(id, { verify });
    if (args.names) {
      const { selectNames } = await import("../../text/select-names.js");
      documents = only(selectNames(args.names, [...documents.keys()], warn), documents);
    }
    if (args.max_bytes !== undefined) documents = within(args.max_bytes, documents, args.names !== undefined, warn);
    if (to === undefined) return Object.fromEntries(documents);

    const { restoreFolder } = await import("../../files/restore-folder.js");
    const outcome = await restoreFolder(
      to,
      { documents },
      { boundary: context.boundary(), ownPaths: [], warn, overwrite, dryRun, progress },
    );
    return { ...outcome, snapshot_id: info.snapshot_id };
  },

  brief: (result) => (isWritten(result) ? {} : { documents: result }),

  print(result, terminal, args) {
    if (!isWritten(result)) {
      const shown = ([name, text]: [string, string]): string =>
        `${terminal.paint("cyan", `==> ${terminal.line(name)} <==`)}\n${terminal.text(text)}`;
      return Object.entries(result).map(shown).join("\n").trimEnd();
    }
    const { written, unchanged, conflicts, snapshot_id } = result;
    const verb = args.dry_run ? "Would write" : "Wrote";
    return [
      `${verb} ${terminal.counted(written.length, "file")} from ${terminal.line(snapshot_id)}; ${unchanged.length} unchanged.`,
      ...terminal.firstFew(written.map((name) => `  ${terminal.line(name)}`)),
      ...conflicts.map((name) => terminal.paint("red", `  ${terminal.line(name)} differs, and needs --overwrite`)),
    ].join("\n");
  },
});

function isWritten(result: Record<string, unknown>): result is z.output<typeof writeReport> {
  return Array.isArray(result.written);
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

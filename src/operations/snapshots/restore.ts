import * as z from "zod/mini";
import { expandPath } from "../../config/paths.js";
import { bestEffort, invalidArguments, quote, quoteSome, type Warn } from "../../errors.js";
import { pathWithin } from "../../files/paths.js";
import type { Attributes, Content } from "../../format/attributes.js";
import type { Documents } from "../../format/documents.js";
import { snapshotFor } from "../../repository/choose-snapshot.js";
import { enforcesTrust } from "../../repository/keys.js";
import type { Snapshot } from "../../repository/store.js";
import { refuseWithout } from "../arguments.js";
import type { Context } from "../context.js";
import { restoreTo, sourceAt } from "../folders.js";
import { operation } from "../operation.js";
import { atLeast, documentMap, label, names, option, snapshotId, strings, time, word } from "../schemas.js";
import { storeFor } from "../stores.js";
import { asResult } from "../undecoded.js";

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
    missing: option(z.boolean(), "With to: write only the files that the folder lacks."),
    dry_run: option(z.boolean(), "With to: tell what would be written, and write nothing."),
    verify: option(z.boolean(), "Check signatures. Hashes are always checked. Default: true.", { onByDefault: true }),
  }),
  result: z.union([documentMap(), writeReport]),
  examples: [
    {},
    { to: "~/notes" },
    { to: "~/notes", missing: true },
    { at: "2 days ago", names: ["MEMORY.md"], to: ".", overwrite: true },
  ],

  async run(args, context) {
    const { verify = true, to, overwrite, missing, dry_run: dryRun } = args;
    const { warn, progress } = context;
    // Text that a model has read can steer it.
    if (!verify && context.caller !== "command" && enforcesTrust(context.settings)) {
      const problem = "verify: false is refused in a request while trust is enforced.";
      throw invalidArguments(`${problem} On the command line, pass --no-verify.`);
    }
    refuseWithout("to", args, ["overwrite", "missing", "dry_run"]);
    if (overwrite && missing) throw invalidArguments("Give overwrite or missing, not both.");

    const source = await sourceAt(context, to === undefined ? undefined : [to], args.label);
    const store = await storeFor(context, source?.label ?? args.label, "read");
    const id = await snapshotFor(store, args, context);
    progress("Reading the snapshot");
    const snapshot = await store.read(id, { verify });
    const chosen = args.names && (await chosenBy(args.names, snapshot, warn));
    let { documents, attributes } = chosen ?? snapshot;
    if (args.max_bytes !== undefined) documents = within(args.max_bytes, documents, args.names !== undefined, warn);
    if (to === undefined) return asResult(documents);

    if (!source && !args.label) refuseNesting(to, snapshot, context);
    const isWhole = documents.size === snapshot.documents.size;
    if (!isWhole) attributes = withoutOthers(attributes, documents, snapshot.documents);
    return restoreTo(to, { ...snapshot, documents, attributes }, context, {
      boundary: context.boundary(),
      layout: source?.layout,
      overwrite,
      missing,
      dryRun,
      concerning: (names) => (chosen?.among(names) ?? names).filter((name) => !snapshot.documents.has(name)),
      isWhole: isWhole && id === undefined,
    });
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
      ...conflicts.map((name) =>
        terminal.paint("red", `  ${terminal.line(name)} differs, and ${args.missing ? "stays" : "needs --overwrite"}`),
      ),
    ].join("\n");
  },
});

/** A boot line from before `init` names `memories/` itself, and would now put a second one within it. */
function refuseNesting(to: string, { info, documents }: Snapshot, { settings }: Context): void {
  const source = settings.sources.find(({ label }) => label === info.label);
  const part = source && bestEffort(() => pathWithin(source.dir, expandPath(to)));
  if (!part || ![...documents.keys()].some((name) => name.startsWith(`${part}/`))) return;
  const problem = `The label ${quote(info.label)} holds all of ${quote(source.dir)}, and to is a part of that.`;
  throw invalidArguments(`${problem} Restore to the whole folder, with names if you like, or give a label.`);
}

function isWritten(result: Record<string, unknown>): result is z.output<typeof writeReport> {
  return Array.isArray(result.written);
}

/** The part of a snapshot that `names` picks, and what it would pick among other names. */
async function chosenBy(patterns: string[], { documents, attributes = new Map() }: Content, warn: Warn) {
  const { selectNames } = await import("../../text/select-names.js");
  const all = [...new Set([...documents.keys(), ...attributes.keys()])];
  const picked = selectNames(patterns, all, warn);
  return {
    documents: only(
      [...picked].filter((name) => documents.has(name)),
      documents,
    ),
    attributes: new Map([...attributes].filter(([name]) => picked.has(name))),
    among(others: string[]): string[] {
      const wider = selectNames(patterns, [...all, ...others], () => undefined);
      return others.filter((name) => wider.has(name));
    },
  };
}

/** Without those of the documents that were left out, whose links would look like links to folders. */
function withoutOthers(attributes: Attributes | undefined, kept: Documents, all: Documents): Attributes {
  return new Map([...(attributes ?? [])].filter(([name]) => kept.has(name) || !all.has(name)));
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

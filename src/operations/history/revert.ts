import { existsSync } from "node:fs";
import * as z from "zod/mini";
import { ownPathsOf } from "../../config/settings.js";
import type { Source } from "../../config/sources.js";
import { hasCode, invalidArguments, quote, quoteSome } from "../../errors.js";
import { changedNames, changesBetween, changesTo, documentsOf, textsOf } from "../../format/documents.js";
import { planRevert, type RevertPlan } from "../../history/revert.js";
import { snapshotFor } from "../../repository/choose-snapshot.js";
import type { LabelStore } from "../../repository/label.js";
import { filesOf } from "../../sync/files.js";
import { type Folder, readFolder } from "../../sync/folder.js";
import { reportRefused, writeFolder } from "../../sync/write-folder.js";
import type { Context } from "../context.js";
import { sourceOfDir, withLayout } from "../folders.js";
import { operation } from "../operation.js";
import { changes, label, names, option, snapshotId, word } from "../schemas.js";
import { storeFor, usualLabel } from "../stores.js";

/** So many times, a plan is made anew because another writer came first. */
const RETRIES = 3;

const args = z.strictObject({
  snapshot_id: snapshotId("The change to undo: its id, its short id or latest."),
  session: option(word(), "Undo all that this session changed, instead.", { value: "ID" }),
  label: label(),
  names: names(),
  dir: option(word(), "Undo it in this folder too, keeping unsaved edits. Default: the source's.", { value: "PATH" }),
  dry_run: option(z.boolean(), "Tell what would change, and change nothing."),
});

type Arguments = z.output<typeof args>;

export default operation({
  summary: "Undo one change, or one session's, and keep all that came after.",
  effect: "destroy",
  faces: ["request", "mcp", "hermes"],
  args,
  result: z.object({
    snapshot_id: z.nullable(z.string()),
    changes: changes(),
    conflicts: z.array(z.object({ name: z.string(), snapshot_id: z.string() })),
    folder: z.optional(z.object({ dir: z.string(), changes: changes() })),
    dry_run: z.optional(z.boolean()),
  }),
  words: ["snapshot_id"],
  examples: [
    { snapshot_id: "latest", dry_run: true },
    { session: "9f2c41d7", dir: "~/.hermes/memories" },
  ],

  async run(args, context) {
    if ((args.snapshot_id === undefined) === (args.session === undefined)) {
      throw invalidArguments("Give one of snapshot_id and session. log and blame show both.");
    }
    const { label, source } = placeOf(args, context);
    const store = await storeFor(context, label, args.dry_run ? "read" : "write");
    const folder = source && (await folderOf(source, store, context));
    const { plan, snapshot_id } = await revertInVault(store, args, folder, context);
    const onDisk = folder && (await revertInFolder(folder, plan, args, context));

    const byName = new Map([...plan.conflicts, ...(onDisk?.conflicts ?? [])].map((entry) => [entry.name, entry]));
    if (byName.size > 0) {
      const problem = `Later edits touch the change in ${quoteSome([...byName.keys()])}, so some of it stays.`;
      context.warn("MERGE_CONFLICT", `${problem} Edit by hand; conflicts names the snapshot from before it.`);
    }
    return {
      snapshot_id,
      changes: plan.changes,
      conflicts: [...byName.values()],
      ...(folder && onDisk && { folder: { dir: folder.root, changes: onDisk.changes } }),
      ...(args.dry_run && { dry_run: true }),
    };
  },

  print({ snapshot_id, changes, conflicts, folder, dry_run }, terminal) {
    const [inVault, onDisk] = [terminal.changes(changes), folder ? terminal.changes(folder.changes) : []];
    const id = terminal.id(snapshot_id ?? "");
    const stored = dry_run ? "Would store:" : `Stored ${id}. To take this back, revert ${id}.`;
    const where = terminal.line(folder?.dir ?? "");
    const written = onDisk.length > 0 ? `${dry_run ? "Would change" : "Changed"} ${where}:` : `No change in ${where}.`;
    return [
      inVault.length > 0 ? stored : "Nothing to store: the newest snapshot stays as it is.",
      ...terminal.firstFew(inVault),
      folder ? written : terminal.paint("dim", "No folder is changed without --dir."),
      ...terminal.firstFew(onDisk),
      ...conflicts.map(({ name, snapshot_id: before }) =>
        terminal.paint("red", `Some of it stays in ${terminal.line(name)}; ${terminal.id(before)} is from before it.`),
      ),
    ].join("\n");
  },
});

/** A source's folder goes with its label, whichever of the two is given. */
function placeOf({ dir: given, label: named }: Arguments, context: Context): { label: string; source?: Source } {
  const { sources } = context.settings;
  if (given === undefined) {
    const label = named || usualLabel(context);
    return { label, source: sources.find((source) => source.label === label) };
  }
  const source = sourceOfDir(given, named, context);
  if (!existsSync(source.dir)) throw invalidArguments(`dir ${quote(given)} does not exist.`);
  return { label: source.label, source };
}

async function folderOf(source: Source, store: LabelStore, { settings, options, warn }: Context): Promise<Folder> {
  const likely = textsOf((await store.read(undefined, { verify: true })).documents);
  return readFolder(await withLayout(source), {
    cacheDir: settings.cacheDir,
    ownPaths: ownPathsOf(options),
    warn,
    likely,
  });
}

async function revertInVault(store: LabelStore, args: Arguments, folder: Folder | undefined, context: Context) {
  const { session, names, dry_run: dryRun } = args;
  const { warn, progress, settings } = context;
  const newestId = async (): Promise<string> => (await store.read(undefined, { verify: true })).info.snapshot_id;
  const target = session ? { session } : { id: (await snapshotFor(store, args, context)) ?? (await newestId()) };
  const hasEntries = (name: string): boolean => folder?.layout.capOf(name) !== undefined;
  for (let attempt = 0; ; attempt++) {
    // A purge keeps the ids, so only the position tells that the plan holds no text that is purged by now.
    const expectAt = (await store.latest())?.format === 2 ? (await store.head()).position : undefined;
    const plan = await planRevert(store, { target, names, hasEntries, warn, progress });
    const { documents, attributes, message, newest } = plan;
    if (dryRun) return { plan, snapshot_id: null };
    if (changedNames(plan.changes).length === 0) return { plan, snapshot_id: newest };
    try {
      const version = { documents, attributes, message, origin: settings.origin };
      const stored = await store.backup({ ...version, expectLatest: newest, expectAt });
      return { plan, snapshot_id: stored.snapshot_id };
    } catch (error) {
      if (!hasCode(error, "CONFLICT") || attempt === RETRIES) throw error;
    }
  }
}

/** The folder's own files are undone, so its unsaved edits stay, and running it again finishes the job. */
async function revertInFolder(folder: Folder, plan: RevertPlan, { dry_run }: Arguments, { warn }: Context) {
  const reversal = plan.appliedTo(folder.memory.documents);
  const documents = documentsOf(new Map([...textsOf(reversal.documents)].filter(([name]) => folder.handles(name))));
  const changes = changesBetween(folder.memory.documents, documents);
  const conflicts = reversal.conflicts.filter(({ name }) => folder.handles(name));
  if (dry_run) return { changes, conflicts };
  const { attributes } = plan;
  const files = filesOf({ documents, attributes: new Map([...attributes, ...folder.attributes]) });
  const refused = await writeFolder(folder, changedNames(changes), { files, attributes });
  reportRefused(refused, warn);
  const unwritten = new Set(refused.map(({ name }) => name));
  return { changes: changesTo(changes, (name) => !unwritten.has(name)), conflicts };
}

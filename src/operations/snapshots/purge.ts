import * as z from "zod/mini";
import { Mailbox } from "../../agents/hooks/mailbox.js";
import { rewordNotes } from "../../agents/notes.js";
import { purgeReplaced } from "../../automatic/replaced.js";
import { invalidArguments, quote, quoteSome } from "../../errors.js";
import { dropPassages } from "../../facts/passages/location.js";
import { clearLeftovers, stagedIn } from "../../files/staging.js";
import { type LocalPurge, MARK, Redactor } from "../../format/redact.js";
import type { Repository, SnapshotStore } from "../../repository/store.js";
import { purgeStates } from "../../sync/purges.js";
import { matching } from "../../text/select-names.js";
import { removeDefaultPage } from "../../viewer/page.js";
import { operation } from "../operation.js";
import { label, option } from "../schemas.js";
import { repositoryOf, storeFor } from "../stores.js";

const COMPRESSED = /\.(gz|tgz|bz2|xz|zst|lz4|br|zip|7z|rar|docx|xlsx|pptx|od[tsp]|epub|pdf|parquet)$/i;

export default operation({
  summary: "Erase a leaked text, or whole documents, from every snapshot. Needs format 2.",
  effect: "destroy",
  faces: ["request"],
  args: z.strictObject({
    label: label(),
    names: option(
      z.array(z.string().check(z.minLength(1))).check(z.minLength(1)),
      "Documents to erase, as names, folders, or globs with a *.",
      { value: "GLOB" },
    ),
    text: option(z.string().check(z.minLength(1)), "Exact text to erase from documents, names and messages.", {
      stdin: true,
    }),
    dry_run: option(z.boolean(), "Only count."),
  }),
  result: z.object({ snapshots_changed: z.int() }),
  examples: [{ text: "sk-leaked-token" }],

  async run(args, context) {
    const { names: patterns, text, dry_run: dryRun } = args;
    if (!patterns && text === undefined) throw invalidArguments("purge needs names or text.");
    if (patterns && text !== undefined) {
      throw invalidArguments(
        "purge takes names or text, not both: names erases whole documents, and text looks in all.",
      );
    }
    const store = await storeFor(context, args.label, "write");
    // First, so that it is gone even if the vault cannot be reached or this process is killed.
    if (!dryRun) dropPassages(context.settings.cacheDir, store.label);
    const known = patterns ? await namesIn(store) : new Set<string>();
    const namesAmong = (all: ReadonlySet<string>): string[] => patterns?.flatMap((one) => purgedBy(one, all)) ?? [];
    const changed = await store.purge({ names: new Set(namesAmong(known)), text }, { dryRun });
    if (!dryRun) await purgeLocalCopies(await repositoryOf(context), store.label, { namesAmong, text }, known);
    if (changed === 0) {
      context.warn("NO_MATCH", "No snapshot holds that. Text must match exactly, case and spaces too.");
    }
    const unsearched = text === undefined ? [] : [...(await namesIn(store))].filter((name) => COMPRESSED.test(name));
    if (unsearched.length > 0) {
      const problem = `The text cannot be looked for in compressed files: ${quoteSome(unsearched)}.`;
      context.warn("NOT_ERASED", `${problem} If one holds it, purge that by its name.`);
    }
    return { snapshots_changed: changed };
  },

  print: ({ snapshots_changed: count }, terminal, args) =>
    `${args.dry_run ? "Would erase" : "Erased"} it from ${terminal.counted(count, "snapshot")}.`,
});

async function namesIn(store: SnapshotStore): Promise<Set<string>> {
  const names = new Set<string>();
  for (const info of await store.list()) for (const name of info.doc_names) names.add(name);
  return names;
}

/** The store sees to its own cache. */
async function purgeLocalCopies(
  repository: Repository,
  label: string,
  purge: LocalPurge,
  known: Set<string>,
): Promise<void> {
  const { dataDir, cacheDir } = repository;
  removeDefaultPage(dataDir, label);
  // A killed backup may have left its copy of a database.
  clearLeftovers(stagedIn(cacheDir));
  await purgeStates(repository, label, purge);
  purgeReplaced(dataDir, label, purge);
  const [redactor, quoted] = [new Redactor({ text: purge.text }), purge.namesAmong(known).map((name) => quote(name))];
  const reword = (message: string): string =>
    quoted.reduce((rest, name) => rest.replaceAll(name, quote(MARK)), redactor.text(message));
  rewordNotes(dataDir, reword);
  new Mailbox(dataDir).rewordNotices(reword);
}

/** Only a * makes a glob here. Otherwise a second run, with `[a].md` gone, would read it as a glob and erase `a.md`. */
function purgedBy(pattern: string, known: ReadonlySet<string>): string[] {
  if (pattern.includes("*")) return matching(pattern, known);
  const plain = pattern.normalize().replace(/^\.\/|\/$/g, "");
  return [...known].filter((name) => name === pattern || `${name.normalize()}/`.startsWith(`${plain}/`));
}

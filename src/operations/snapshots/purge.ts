import * as z from "zod/mini";
import { invalidArguments } from "../../errors.js";
import { dropPassages } from "../../facts/passages/location.js";
import { purgeStates } from "../../sync/purges.js";
import { matching } from "../../text/select-names.js";
import { removeDefaultPage } from "../../viewer/page-file.js";
import { operation } from "../operation.js";
import { label, option } from "../schemas.js";
import { repositoryOf, storeFor } from "../stores.js";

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
    const known = new Set<string>();
    for (const info of patterns ? await store.list() : []) for (const name of info.doc_names) known.add(name);
    const namesAmong = (all: ReadonlySet<string>): string[] => patterns?.flatMap((one) => purgedBy(one, all)) ?? [];
    const changed = await store.purge({ names: new Set(namesAmong(known)), text }, { dryRun });
    if (!dryRun) await purgeStates(await repositoryOf(context), store.label, { namesAmong, text });
    if (!dryRun) removeDefaultPage(context.settings.dataDir, store.label);
    if (changed === 0)
      context.warn("NO_MATCH", "No snapshot holds that. Text must match exactly, case and spaces too.");
    return { snapshots_changed: changed };
  },
});

/** Only a * makes a glob here. Otherwise a second run, with `[a].md` gone, would read it as a glob and erase `a.md`. */
function purgedBy(pattern: string, known: ReadonlySet<string>): string[] {
  if (pattern.includes("*")) return matching(pattern, known);
  const plain = pattern.normalize().replace(/^\.\/|\/$/g, "");
  return [...known].filter((name) => name === pattern || `${name.normalize()}/`.startsWith(`${plain}/`));
}

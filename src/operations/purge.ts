import { invalidArguments } from "./arguments.js";
import type { Context } from "./context.js";
import type { ArgumentsOf, ResultOf } from "./define.js";
import { matching } from "./select-names.js";
import type { purge } from "./snapshot-table.js";
import { storeFor } from "./stores.js";

export async function run(args: ArgumentsOf<typeof purge>, context: Context): Promise<ResultOf<typeof purge>> {
  const { names: patterns, text, dry_run: dryRun } = args;
  if (!patterns && text === undefined) throw invalidArguments("purge needs names or text.");
  if (patterns && text !== undefined) {
    throw invalidArguments("purge takes names or text, not both: names erases whole documents, and text looks in all.");
  }
  const store = await storeFor(context, args.label, "write");
  const known = new Set<string>();
  for (const info of patterns ? await store.list() : []) for (const name of info.doc_names) known.add(name);
  const names = new Set(patterns?.flatMap((pattern) => purgedBy(pattern, known)));
  const changed = await store.purge({ names, text }, { dryRun });
  if (changed === 0)
    context.warn("NO_MATCH", "No snapshot holds that. Text must match exactly, case and line ends too.");
  return { snapshots_changed: changed };
}

/** Only a * makes a glob here. Otherwise a second run, with `[a].md` gone, would read it as a glob and erase `a.md`. */
function purgedBy(pattern: string, known: ReadonlySet<string>): string[] {
  if (pattern.includes("*")) return matching(pattern, known);
  const plain = pattern.normalize().replace(/^\.\/|\/$/g, "");
  return [...known].filter((name) => name === pattern || `${name.normalize()}/`.startsWith(`${plain}/`));
}

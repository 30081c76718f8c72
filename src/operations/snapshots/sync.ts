import * as z from "zod/mini";
import { ownPathsOf } from "../../config/settings.js";
import type { Source } from "../../config/sources.js";
import { asColonyMemoryError, type ColonyMemoryError, invalidArguments, quote } from "../../errors.js";
import type { Terminal } from "../../local/terminal.js";
import { storedLabel } from "../../repository/label-name.js";
import type { SyncResult } from "../../sync/report.js";
import { syncFolder } from "../../sync/sync.js";
import type { Context } from "../context.js";
import { sourceOfDir, withLayout } from "../folders.js";
import { operation } from "../operation.js";
import { label, message, option, patterns, strings, word } from "../schemas.js";
import { repositoryOf } from "../stores.js";

const LISTS = ["pushed", "pulled", "merged", "held"] as const;

const args = z.strictObject({
  dir: option(word(), "The folder. Default: every source, else COLONY_MEMORY_DIR.", { value: "PATH" }),
  label: label(),
  exclude: option(patterns(), "Gitignore patterns for files to neither send nor receive.", { value: "PATTERN" }),
  message: message(),
  dry_run: option(z.boolean(), "Tell what would happen, and change nothing."),
  accept_loss: option(z.boolean(), "Let the deletions through that are held."),
});

const outcome = z.object({
  snapshot_id: z.nullable(z.string()),
  pushed: strings(),
  pulled: strings(),
  merged: strings(),
  held: strings(),
  conflicts: z.array(z.object({ name: z.string(), snapshot_id: z.nullable(z.string()) })),
});

type Arguments = z.output<typeof args>;
type Synced = SyncResult & { label: string; dir: string };

export default operation({
  summary: "Merge a folder with the vault, both ways. Needs format 2.",
  effect: "destroy",
  faces: ["request", "mcp", "hermes"],
  args,
  result: z.extend(outcome, {
    sources: z.optional(z.array(z.extend(outcome, { label: z.string(), dir: z.string() }))),
    dry_run: z.optional(z.boolean()),
  }),
  commandOnly: ["accept_loss"],
  words: ["dir"],
  examples: [{ dir: "~/notes" }, { dir: "notes", exclude: ["*.log"], dry_run: true }, {}],

  async run(args, context) {
    const { sources, memoryDir } = context.settings;
    const dry = args.dry_run && { dry_run: true };
    if (args.dir === undefined && sources.length > 0) return { ...(await syncSources(args, context)), ...dry };
    const dir = args.dir ?? memoryDir;
    if (dir === undefined) throw invalidArguments("Give dir, the folder to sync, or save sources with init.");
    return { ...(await syncOne(sourceOfDir(dir, args.label, context), args, context)), ...dry };
  },

  print(result, terminal) {
    const dry = result.dry_run === true;
    if (!result.sources) return printed(result, terminal, dry);
    return result.sources.map((one) => `${terminal.line(one.label)}: ${printed(one, terminal, dry)}`).join("\n");
  },
});

async function syncOne(source: Source, args: Arguments, context: Context): Promise<SyncResult> {
  const { layout } = await withLayout(source);
  const label = storedLabel(source.label, "write", context.warn);
  const exclude = [...(source.exclude ?? []), ...(args.exclude ?? [])];
  return syncFolder(
    await repositoryOf(context),
    { label, dir: source.dir, exclude, layout },
    {
      message: args.message || undefined,
      origin: context.settings.origin,
      dryRun: args.dry_run,
      acceptLoss: args.accept_loss,
      ownPaths: ownPathsOf(context.options),
    },
  );
}

/** One that fails does not stop the others. */
async function syncSources(args: Arguments, context: Context): Promise<SyncResult & { sources: Synced[] }> {
  const { sources: all, secret, facts } = context.settings;
  const chosen = all.filter(({ label }) => !args.label || label === args.label);
  if (chosen.length === 0) throw invalidArguments(`No source has the label ${quote(args.label ?? "")}. Give dir too.`);
  // A pattern can bring a secret back, and a request's reach ends at its own folder.
  if (context.caller !== "command" && args.exclude?.some((pattern) => pattern.startsWith("!"))) {
    throw invalidArguments("In a request, a pattern that starts with ! needs dir.");
  }
  const sources: Synced[] = [];
  const failures: ColonyMemoryError[] = [];
  const noteFailure = (what: string) => (error: unknown) => {
    const failure = asColonyMemoryError(error);
    failures.push(failure.retold(`${what}: ${failure.message}`));
    return undefined;
  };
  for (const source of chosen) {
    const result = await syncOne(source, args, context).catch(noteFailure(`Source ${quote(source.label)}`));
    if (result) sources.push({ label: source.label, dir: source.dir, ...result });
  }
  if (secret && facts.mode !== "off" && !args.label && !args.dry_run) {
    await (await import("../facts/sync.js")).default.run({}, context).catch(noteFailure("Facts"));
  }
  const [first, ...others] = failures;
  for (const { code, message } of others) context.warn(code, message);
  if (first) throw first;
  const joined = (list: (typeof LISTS)[number]): string[] => sources.flatMap((one) => one[list]);
  return {
    snapshot_id: sources.length === 1 ? (sources[0]?.snapshot_id ?? null) : null,
    pushed: joined("pushed"),
    pulled: joined("pulled"),
    merged: joined("merged"),
    held: joined("held"),
    conflicts: sources.flatMap((one) => one.conflicts),
    sources,
  };
}

function printed(result: SyncResult, terminal: Terminal, dry: boolean): string {
  const lines = LISTS.flatMap((list) =>
    terminal.firstFew(result[list].map((name) => `  ${list}  ${terminal.line(name)}`)),
  );
  const at = result.snapshot_id ? `at ${terminal.line(result.snapshot_id)}` : "with a label that has no snapshot";
  if (lines.length === 0) return `Already in step, ${at}.`;
  return [dry ? "A sync would do this:" : `Synced, ${at}.`, ...lines].join("\n");
}

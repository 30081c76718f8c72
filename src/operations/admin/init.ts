import { dirname } from "node:path";
import * as z from "zod/mini";
import { type Plan, planInit, type Surroundings } from "../../agents/init/plan.js";
import { sheetPath } from "../../agents/init/recovery-sheet.js";
import { plannedWiring, settleIn, unwire, wire } from "../../agents/init/steps.js";
import { describeSurvey, survey } from "../../agents/init/survey.js";
import { hostsOf } from "../../agents/wiring.js";
import { configPath } from "../../config/paths.js";
import { ownPathsOf, type Settings } from "../../config/settings.js";
import type { Source } from "../../config/sources.js";
import { vaultName } from "../../config/vault-target.js";
import { invalidArguments, quote, type Warning } from "../../errors.js";
import { refuseWithout } from "../arguments.js";
import { Context } from "../context.js";
import { operation } from "../operation.js";
import { label, option, strings } from "../schemas.js";
import { repositoryOf } from "../stores.js";
import { drillAll, syncFacts, syncSource, troublesOf } from "../unattended.js";

const result = z.object({
  vault: z.string(),
  secret_file: z.nullable(z.string()),
  recovery_sheet: z.string(),
  sources: z.array(z.object({ label: z.string(), runtime: z.nullable(z.string()), dir: z.string() })),
  hooks: z.array(z.object({ runtime: z.string(), files: strings() })),
  timer: z.nullable(z.object({ scheduler: z.string(), files: strings(), command: strings(), registered: z.boolean() })),
  /** Every source restores from the vault as it is on disk. */
  protected: z.boolean(),
  taken: z.array(
    z.object({
      label: z.string(),
      dir: z.string(),
      files: z.int(),
      bytes: z.int(),
      left_out: strings(),
      not_protected: z.array(z.object({ name: z.string(), reason: z.string() })),
    }),
  ),
  problems: z.array(z.object({ code: z.string(), message: z.string() })),
  next: strings(),
  dry_run: z.optional(z.boolean()),
  undone: z.optional(z.boolean()),
});

type Result = z.output<typeof result>;

export default operation({
  summary: "Protect every agent on this machine, or bring them all back on a new one.",
  effect: "destroy",
  // It changes the runtimes' set-up, so only a person may ask for it.
  faces: [],
  args: z.strictObject({
    yes: option(z.boolean(), "Ask nothing. Needed where there is no terminal."),
    add: option(z.string().check(z.minLength(1)), "Also protect this folder.", { value: "FOLDER" }),
    label: label("The label of the added folder. Default: its name."),
    heartbeat: option(z.string(), "Request it after each good run of the timer, and URL/fail after a bad one.", {
      value: "URL",
    }),
    timer: option(z.boolean(), "Install the hourly timer.", { onByDefault: true }),
    hooks: option(z.boolean(), "Install the runtimes' hooks.", { onByDefault: true }),
    dry_run: option(z.boolean(), "Tell what would be done, and change nothing."),
    undo: option(z.boolean(), "Remove the hooks and the timer. Data, secret and settings stay."),
  }),
  result,
  examples: [{}, { yes: true, add: "~/notes", label: "notes" }, { undo: true }],

  async run(args, context) {
    const { hooks = true, timer = true, dry_run: dryRun } = args;
    if (!args.add) refuseWithout("add", args, ["label"]);
    if (args.undo && (args.add || args.heartbeat !== undefined || !hooks || !timer))
      throw invalidArguments("--undo removes all hooks and the timer, and cannot be narrowed or change a setting.");
    if (args.undo) return { ...undo(context, dryRun), ...(dryRun && { dry_run: true }) };
    const asks = !args.yes && !dryRun;
    if (asks && context.piped)
      throw invalidArguments("There is no terminal to ask at. Pass --yes to go on without asking.");
    const dialogue = asks ? await import("../../agents/init/dialogue.js") : undefined;
    const plan = await planInit(args, surroundings(context, { quiet: asks }), dialogue);
    const keepSheet = `Print ${plan.sheet}, or put it in a password manager. Keep it away from this machine: it is the only way back.`;
    const next = [keepSheet, ...plan.cautions];
    const told = { ...unchanged(plan.settings), secret_file: plan.secretFile, recovery_sheet: plan.sheet, next };
    if (dryRun) return { ...told, ...plannedWiring(plan, { hooks, timer }), next, taken: plan.surveys, dry_run: true };
    await dialogue?.confirm(plan.sources.length > 0 ? "Protect these?" : "Go on with no source?");

    await settleIn(plan, surroundings(context));
    const { saved, problems, advice } = await syncAll(plan, context);
    const taken = survey(plan.sources, ownPathsOf(plan.options));
    const isProtected = saved > 0 && problems.length === 0 && taken.every((one) => one.not_protected.length === 0);
    // With nothing saved, the runtimes' settings stay as they were.
    const wiring = saved > 0 || plan.sources.length === 0 ? wire(plan, { hooks, timer }, context.warn) : undefined;
    problems.push(...(wiring?.problems ?? []));
    next.push(...advice, ...(wiring?.next ?? []));
    if (problems.length > 0) next.push("Mend what failed, and run `colony-memory init` again.");
    context.warnings.push(...problems);
    return { ...told, ...wiring, protected: isProtected, taken, problems, next };
  },

  print(answer, terminal) {
    const { taken, hooks, timer, problems, next } = answer;
    const facts = answer.undone
      ? []
      : [
          ...taken.flatMap(describeSurvey),
          "",
          `Vault   ${answer.vault}`,
          `Hooks   ${[...new Set(hooks.map(({ runtime }) => runtime))].join(", ") || "none"}`,
          `Timer   ${timer && (timer.registered || answer.dry_run) ? `every hour, by ${timer.scheduler}` : "none"}`,
          "",
        ];
    return [
      ...facts.map(terminal.line),
      ...problems.map(({ message }) => `${terminal.paint("red", "Failed:")} ${terminal.line(message)}`),
      terminal.paint(problems.length === 0 && answer.protected ? "green" : "bold", headline(answer)),
      ...next.map((step, index) => terminal.line(`  ${index + 1}. ${step}`)),
    ].join("\n");
  },
  failed: ({ problems }) => problems.length > 0,
});

/** With `quiet`, no progress is drawn over a question. */
function surroundings({ options, warn, acceptRollback, progress }: Context, { quiet = false } = {}): Surroundings {
  return {
    options,
    warn,
    async inVault(others, work) {
      const context = new Context(others, { caller: "command", acceptRollback, ...(!quiet && { progress }) });
      return repositoryOf(context)
        .then(work)
        .finally(() => context.close());
    },
  };
}

/** The result before anything is done. */
function unchanged({ vault, sources }: Settings) {
  const shown = sources.map(({ label, runtime, dir }) => ({ label, runtime: runtime ?? null, dir }));
  return { vault: vaultName(vault), sources: shown, hooks: [], timer: null, protected: false, taken: [], problems: [] };
}

/** Syncs each source and the facts, then restores to compare. `saved` counts the sources that were synced. */
async function syncAll({ options, sources }: Plan, context: Context) {
  const [synced, problems]: [Source[], Warning[]] = [[], []];
  if (sources.length === 0) {
    const advice = "Check --vault, or add a folder with `colony-memory init --add FOLDER`.";
    context.warn("NOTHING_TO_BACK_UP", `No runtime was found here, and the vault lists no source. ${advice}`);
  }
  for (const source of sources) {
    const reply = await syncSource(options, { source }, context);
    context.warnings.push(...(reply.warnings ?? []));
    if (reply.status === "ok") synced.push(source);
    else
      problems.push({ code: reply.error.code, message: `${quote(source.label)} is not saved. ${reply.error.message}` });
  }
  problems.push(...troublesOf({ ...options, sources: synced }));
  context.progress("Syncing the facts");
  const facts = await syncFacts(options);
  context.progress("Restoring from the vault, to compare");
  const { error, advice } = await drillAll(options, synced);
  for (const failure of [facts.status === "error" && facts.error, error]) {
    if (failure) problems.push({ code: failure.code, message: failure.message });
  }
  advice.push(...hostsOf(sources).flatMap(({ runtime, home }) => runtime.memoryAdvice?.(home) ?? []));
  return { saved: synced.length, problems, advice };
}

function undo({ settings, options }: Context, dryRun = false): Result {
  const problems = dryRun ? [] : unwire(settings);
  return {
    ...unchanged(settings),
    secret_file: options.secretFile ?? null,
    recovery_sheet: sheetPath(dirname(configPath(options))),
    problems,
    next: problems.length > 0 ? ["Mend what failed, and run `colony-memory init --undo` again."] : [],
    undone: true,
  };
}

function headline({ dry_run, undone, problems, ...answer }: Result): string {
  if (dry_run) return "This was a dry run, and nothing was changed.";
  if (problems.length > 0) return "Not finished.";
  if (undone) return "The hooks and the timer are removed. Data, secret and settings stay.";
  if (answer.sources.length === 0) return "There is no source yet.";
  if (answer.protected) return "Protected: a restore from the vault matches every source.";
  return "Only partly protected: what is marked NOT PROTECTED above would be lost. The rest restores from the vault.";
}

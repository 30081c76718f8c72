import * as z from "zod/mini";
import { launcherIn } from "../../../agents/launcher.js";
import { describeSurvey } from "../../../agents/survey.js";
import { plannedTimer } from "../../../agents/timer/timer.js";
import { type Host, hookFiles, hostsOf } from "../../../agents/wiring.js";
import type { Source } from "../../../config/sources.js";
import { vaultName } from "../../../config/vault-target.js";
import type { Terminal } from "../../../local/terminal.js";
import { strings } from "../../schemas.js";
import type { Plan } from "./plan.js";

const NOTHING_TO_BRING =
  "This vault listed no source, so nothing came back from it. If something should, check --vault.";

export const result = z.object({
  vault: z.string(),
  secret_file: z.nullable(z.string()),
  recovery_sheet: z.string(),
  sources: z.array(z.object({ label: z.string(), runtime: z.nullable(z.string()), dir: z.string() })),
  hooks: z.array(z.object({ runtime: z.string(), files: strings() })),
  timer: z.nullable(z.object({ scheduler: z.string(), files: strings(), command: strings(), registered: z.boolean() })),
  /** Every source restores from the vault as it is on disk. */
  protected: z.boolean(),
  taken: z.array(z.object({ label: z.string(), files: z.int(), bytes: z.int(), left_out: strings() })),
  problems: z.array(z.object({ code: z.string(), message: z.string() })),
  next: strings(),
  dry_run: z.optional(z.boolean()),
  undone: z.optional(z.boolean()),
});

export type Result = z.output<typeof result>;

export const shownSource = ({ label, runtime, dir }: Source) => ({ label, runtime: runtime ?? null, dir });
export const shownHooks = (host: Host, dataDir: string) => ({
  runtime: host.runtime.name,
  files: hookFiles(host, launcherIn(dataDir)),
});

export function planned({ settings, sources, ...plan }: Plan): Result {
  const { dataDir, vault } = settings;
  return {
    vault: vaultName(vault),
    secret_file: plan.secretFile,
    recovery_sheet: plan.sheet,
    sources: sources.map(shownSource),
    hooks: plan.hooks ? hostsOf(sources).map((host) => shownHooks(host, dataDir)) : [],
    timer: plan.timer ? plannedTimer(dataDir) : null,
    protected: false,
    taken: plan.surveys,
    problems: [],
    next: [
      `Print ${plan.sheet}, or put it in a password manager. Keep it away from this machine: it is the only way back.`,
      ...(plan.catalogue.size === 0 && plan.hadSecret ? [NOTHING_TO_BRING] : []),
      ...plan.cautions,
    ],
  };
}

export function printResult(answer: Result, terminal: Terminal): string {
  const { sources, taken, hooks, timer, problems, next } = answer;
  const facts = answer.undone
    ? []
    : [
        ...taken.flatMap((survey, index) => describeSurvey(sources[index]?.dir ?? "", survey)),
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
}

function headline({ dry_run, undone, problems, ...answer }: Result): string {
  if (dry_run) return "This was a dry run, and nothing was changed.";
  if (problems.length > 0) return "Not finished.";
  if (undone) return "The hooks and the timer are removed. Data, secret and settings stay.";
  return answer.protected ? "Protected: a restore from the vault matches every source." : "There is no source yet.";
}

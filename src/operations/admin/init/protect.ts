// Carries a plan out. Each step is whole or not done, and a second run does what a killed one left.

import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { addToCatalogue, pathWithin } from "../../../agents/catalogue.js";
import { launcherIn, writeLauncher } from "../../../agents/launcher.js";
import { forgetNote, readNote, writeNote } from "../../../agents/notes.js";
import { commandLine } from "../../../agents/quoting.js";
import { recoverySheet, sheetPath, writeIfChanged } from "../../../agents/recovery-sheet.js";
import { onPath } from "../../../agents/runtimes/folders.js";
import { survey } from "../../../agents/survey.js";
import { installTimer, removeTimer } from "../../../agents/timer/timer.js";
import { hostsOf, installHooks, installSkill, removeHooks } from "../../../agents/wiring.js";
import { settingsToSave } from "../../../config/layers.js";
import { configPath, homeFolder } from "../../../config/paths.js";
import { saveSettings } from "../../../config/saved.js";
import { ownPathsOf } from "../../../config/settings.js";
import type { Source } from "../../../config/sources.js";
import { vaultName } from "../../../config/vault-target.js";
import { asColonyMemoryError, onFile, quote } from "../../../errors.js";
import { makePrivateFolder } from "../../../local/private-file.js";
import { Context } from "../../context.js";
import { repositoryOf } from "../../stores.js";
import { drillAll, syncFacts, syncSource, troublesOf } from "../../unattended.js";
import type { Plan } from "./plan.js";
import { planned, type Result, shownHooks, shownSource } from "./result.js";

export async function carryOut(plan: Plan, context: Context): Promise<Result> {
  const { sources, options } = plan;
  await settleIn(plan, context);
  const result = planned(plan);
  const saved = await syncAll(plan, context, result);
  result.protected = sources.length > 0 && result.problems.length === 0;
  result.taken = sources.map((source) => survey(source, ownPathsOf(options)));
  result.hooks = [];
  result.timer = null;
  if (sources.length === 0) {
    const advice = "Check --vault, or add a folder with `colony-memory init --add FOLDER`.";
    context.warn("NOTHING_TO_BACK_UP", `No runtime was found here, and the vault lists no source. ${advice}`);
  }
  // With nothing saved, the runtimes' settings stay as they were.
  if (saved > 0 || sources.length === 0) wire(plan, context, result);
  if (result.problems.length > 0) result.next.push("Mend what failed, and run `colony-memory init` again.");
  for (const problem of result.problems) context.warnings.push(problem);
  return result;
}

/** The secret is on the disk before anything is encrypted for it, and the vault takes a write before it is saved. */
async function settleIn({ options, settings, sources, ...plan }: Plan, { acceptRollback }: Context): Promise<void> {
  if (!existsSync(plan.keptSecret)) writeIfChanged(plan.keptSecret, `${settings.secret}\n`);
  const writer = new Context(options, { caller: "command", acceptRollback });
  try {
    const repository = await repositoryOf(writer);
    await addToCatalogue(repository, plan.catalogue, sources);
    writeIfChanged(plan.sheet, recoverySheet(settings, settings.signingSeed && repository.keys.signer?.did));
  } finally {
    await writer.close();
  }
  for (const source of sources) makeFolder(source);
  saveSettings(options, { ...settingsToSave({ ...options, secret: undefined, secretFile: plan.keptSecret }), sources });
}

/** Elsewhere, a folder that is missing may be on a disk that is not mounted. */
function makeFolder({ dir, home }: Source): void {
  if (dir !== home && ![homeFolder(), home ?? dir].some((folder) => pathWithin(folder, dir))) return;
  onFile("create", dir, () => makePrivateFolder(dir));
}

/** Returns how many sources were synced. */
async function syncAll({ options, sources }: Plan, context: Context, { problems, next }: Result): Promise<number> {
  const synced: Source[] = [];
  for (const source of sources) {
    context.progress(`Syncing ${source.label}`);
    const reply = await syncSource(options, { source }, context.acceptRollback);
    context.warnings.push(...(reply.warnings ?? []));
    if (reply.status === "ok") synced.push(source);
    else
      problems.push({ code: reply.error.code, message: `${quote(source.label)} is not saved. ${reply.error.message}` });
  }
  problems.push(...troublesOf({ ...options, sources: synced }));
  const facts = await syncFacts(options);
  context.progress("Restoring from the vault, to compare");
  const drilled = await drillAll(options, synced);
  const failures = [facts.status === "error" ? facts.error : undefined, drilled.error];
  next.push(...drilled.advice, ...hostsOf(sources).flatMap(({ runtime, home }) => runtime.memoryAdvice?.(home) ?? []));
  for (const failure of failures) if (failure) problems.push({ code: failure.code, message: failure.message });
  return synced.length;
}

function wire({ options, settings: { dataDir }, sources, ...plan }: Plan, context: Context, result: Result): void {
  const { hooks, problems, next } = result;
  if (plan.hooks || plan.timer) writeLauncher(options);
  for (const host of hostsOf(sources)) {
    try {
      next.push(...installSkill(host));
    } catch (error) {
      const { code, message } = asColonyMemoryError(error);
      context.warn(code, message);
    }
    if (!plan.hooks) continue;
    attempt(problems, `${host.runtime.title} has no hooks.`, () => {
      installHooks(host, launcherIn(dataDir));
      hooks.push(shownHooks(host, dataDir));
      const { runtime, home } = host;
      const off = runtime.hooksOff?.(home);
      if (runtime.hookAdvice && !next.includes(runtime.hookAdvice)) next.push(runtime.hookAdvice);
      if (off) next.push(`${runtime.title}'s hooks are switched off. ${off}`);
    });
  }
  if (plan.timer) attempt(problems, "There is no timer.", () => (result.timer = installTimer(dataDir)));
  const { timer } = result;
  if (timer && !timer.registered) {
    next.push(`No scheduler of this home took the timer. Have one run \`${commandLine(timer.command)}\` every hour.`);
  }
  if (onPath("colony-memory").length === 0) next.push("Put colony-memory on PATH, for the agents' skill.");
  const before = readNote(dataDir, "set-up");
  writeNote(dataDir, "set-up", {
    hooks: plan.hooks || before?.hooks === true,
    timer: plan.timer ? (timer?.registered === false ? "idle" : "registered") : (before?.timer ?? "none"),
  });
}

export function undo({ settings, options }: Context, dryRun: boolean): Result {
  const { dataDir, sources } = settings;
  const problems: Result["problems"] = [];
  if (!dryRun) {
    for (const host of hostsOf(sources)) {
      attempt(problems, `${host.runtime.title} keeps its hooks.`, () => removeHooks(host, launcherIn(dataDir)));
    }
    attempt(problems, "The timer stays.", () => removeTimer(dataDir));
    forgetNote(dataDir, "set-up");
  }
  return {
    vault: vaultName(settings.vault),
    secret_file: options.secretFile ?? null,
    recovery_sheet: sheetPath(dirname(configPath(options))),
    sources: sources.map(shownSource),
    hooks: [],
    timer: null,
    protected: false,
    taken: [],
    problems,
    next: problems.length > 0 ? ["Mend what failed, and run `colony-memory init --undo` again."] : [],
    undone: true,
    ...(dryRun && { dry_run: true }),
  };
}

/** One runtime's trouble must not cost the others their turn. */
function attempt(problems: Result["problems"], outcome: string, work: () => unknown): void {
  try {
    work();
  } catch (error) {
    const { code, message } = asColonyMemoryError(error);
    problems.push({ code, message: `${outcome} ${message}` });
  }
}

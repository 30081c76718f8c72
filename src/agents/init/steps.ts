// Carries a plan out. Each step is whole or not done, and a second run does what a killed one left.

import { existsSync } from "node:fs";
import { settingsToSave } from "../../config/layers.js";
import { homeFolder } from "../../config/paths.js";
import { saveSettings } from "../../config/saved.js";
import type { Settings } from "../../config/settings.js";
import type { Source } from "../../config/sources.js";
import { asColonyMemoryError, onFile, type Warn, type Warning } from "../../errors.js";
import { pathWithin } from "../../files/paths.js";
import { makePrivateFolder, writeIfChanged } from "../../local/private-file.js";
import { launcherIn, writeLauncher } from "../launcher.js";
import { forgetNote, readNote, writeNote } from "../notes.js";
import { commandLine } from "../quoting.js";
import { onPath } from "../runtimes/folders.js";
import { installTimer, plannedTimer, removeTimer, type Timer } from "../timer/timer.js";
import { hooksOf, hostsOf, installHooks, installSkill, removeHooks } from "../wiring.js";
import { addToCatalogue } from "./catalogue.js";
import type { Plan, Surroundings } from "./plan.js";
import { recoverySheet } from "./recovery-sheet.js";

export interface Wiring {
  hooks: { runtime: string; files: string[] }[];
  timer: Timer | null;
  problems: Warning[];
  /** What is left for the user to do. */
  next: string[];
}

/** What to install. */
interface Wanted {
  hooks: boolean;
  timer: boolean;
}

/** The secret is on the disk before anything is encrypted for it, and the vault takes a write before it is saved. */
export async function settleIn(
  { options, settings, sources, ...plan }: Plan,
  { inVault }: Surroundings,
): Promise<void> {
  if (!existsSync(plan.keptSecret)) writeIfChanged(plan.keptSecret, `${settings.secret}\n`);
  await inVault(options, async (repository) => {
    await addToCatalogue(repository, plan.catalogue, sources);
    writeIfChanged(plan.sheet, recoverySheet(settings, settings.signingSeed && repository.keys.signer?.did));
  });
  for (const source of sources) makeFolder(source);
  saveSettings(options, { ...settingsToSave({ ...options, secret: undefined, secretFile: plan.keptSecret }), sources });
}

/** Elsewhere, a folder that is missing may be on a disk that is not mounted. */
function makeFolder({ dir, home }: Source): void {
  if (dir !== home && ![homeFolder(), home ?? dir].some((folder) => pathWithin(folder, dir))) return;
  onFile("create", dir, () => makePrivateFolder(dir));
}

export function plannedWiring({ settings: { dataDir }, sources }: Plan, wanted: Wanted): Wiring {
  const hooks = wanted.hooks ? hostsOf(sources).map((host) => hooksOf(host, launcherIn(dataDir))) : [];
  return { hooks, timer: wanted.timer ? plannedTimer(dataDir) : null, problems: [], next: [] };
}

export function wire({ options, settings: { dataDir }, sources }: Plan, wanted: Wanted, warn: Warn): Wiring {
  const result: Wiring = { hooks: [], timer: null, problems: [], next: [] };
  const { hooks, problems, next } = result;
  if (wanted.hooks || wanted.timer) writeLauncher(options);
  for (const host of hostsOf(sources)) {
    try {
      next.push(...installSkill(host));
    } catch (error) {
      const { code, message } = asColonyMemoryError(error);
      warn(code, message);
    }
    if (!wanted.hooks) continue;
    attempt(problems, `${host.runtime.title} has no hooks.`, () => {
      installHooks(host, launcherIn(dataDir));
      hooks.push(hooksOf(host, launcherIn(dataDir)));
      const { runtime, home } = host;
      const off = runtime.hooksOff?.(home);
      if (runtime.hookAdvice && !next.includes(runtime.hookAdvice)) next.push(runtime.hookAdvice);
      if (off) next.push(`${runtime.title}'s hooks are switched off. ${off}`);
    });
  }
  if (wanted.timer) attempt(problems, "There is no timer.", () => (result.timer = installTimer(dataDir)));
  const { timer } = result;
  if (timer && !timer.registered) {
    next.push(`No scheduler of this home took the timer. Have one run \`${commandLine(timer.command)}\` every hour.`);
  }
  if (onPath("colony-memory").length === 0) next.push("Put colony-memory on PATH, for the agents' skill.");
  const before = readNote(dataDir, "set-up");
  writeNote(dataDir, "set-up", {
    hooks: wanted.hooks || before?.hooks === true,
    timer: wanted.timer ? (timer?.registered === false ? "idle" : "registered") : (before?.timer ?? "none"),
  });
  return result;
}

/** Returns what could not be removed. */
export function unwire({ dataDir, sources }: Settings): Warning[] {
  const problems: Warning[] = [];
  for (const host of hostsOf(sources)) {
    attempt(problems, `${host.runtime.title} keeps its hooks.`, () => removeHooks(host, launcherIn(dataDir)));
  }
  attempt(problems, "The timer stays.", () => removeTimer(dataDir));
  forgetNote(dataDir, "set-up");
  return problems;
}

/** One runtime's trouble must not cost the others their turn. */
function attempt(problems: Warning[], outcome: string, work: () => unknown): void {
  try {
    work();
  } catch (error) {
    const { code, message } = asColonyMemoryError(error);
    problems.push({ code, message: `${outcome} ${message}` });
  }
}

// Puts the hourly timer in place, looks at it, and takes it away.

import { spawnSync } from "node:child_process";
import { existsSync, realpathSync, rmSync } from "node:fs";
import { tmpdir, userInfo } from "node:os";
import { sep } from "node:path";
import { homeFolder } from "../../config/paths.js";
import { bestEffort, ColonyMemoryError, onFile } from "../../errors.js";
import { holds, writeIfChanged } from "../../local/private-file.js";
import { launcherIn } from "../launcher.js";
import { onPath } from "../runtimes/folders.js";
import { cron, launchd, type Run, type Scheduler, systemd, taskScheduler } from "./schedulers.js";

export interface Timer {
  scheduler: string;
  files: string[];
  command: string[];
  /** False if no scheduler took it. */
  registered: boolean;
}

const PATIENCE_MS = 20_000;
const NATIVE = process.platform === "darwin" ? launchd : process.platform === "win32" ? taskScheduler : systemd;
const SCHEDULERS = [NATIVE, cron];

const commandIn = (dataDir: string): string[] => [...launcherIn(dataDir), "hook", "timer"];
const filesOf = (scheduler: Scheduler, dataDir: string) => scheduler.files(commandIn(dataDir), dataDir);

export function plannedTimer(dataDir: string, scheduler = NATIVE, registered = false): Timer {
  const files = [...filesOf(scheduler, dataDir).keys()];
  return { scheduler: scheduler.name, files, command: commandIn(dataDir), registered };
}

/** If no scheduler takes it, the system's own files stay, for the user to register. */
export function installTimer(dataDir: string): Timer {
  const running = runningTimer(dataDir);
  if (running) return running;
  for (const scheduler of SCHEDULERS) {
    const files = filesOf(scheduler, dataDir);
    for (const [path, bytes] of files) writeIfChanged(path, bytes);
    const run = runnerOf(scheduler);
    if (!run || !scheduler.register(run, [...files.keys()], commandIn(dataDir))) continue;
    if (scheduler !== NATIVE) removeFiles(NATIVE, dataDir);
    return plannedTimer(dataDir, scheduler, true);
  }
  return plannedTimer(dataDir);
}

export function runningTimer(dataDir: string): Timer | undefined {
  const scheduler = SCHEDULERS.find((candidate) => {
    const run = runnerOf(candidate);
    const isCurrent = [...filesOf(candidate, dataDir)].every(([path, bytes]) => holds(path, bytes));
    return run && isCurrent && candidate.isRegistered(run, commandIn(dataDir));
  });
  return scheduler && plannedTimer(dataDir, scheduler, true);
}

export function hasTimerFiles(dataDir: string): boolean {
  return [...filesOf(NATIVE, dataDir).keys()].every((path) => existsSync(path));
}

export function removeTimer(dataDir: string): void {
  for (const scheduler of SCHEDULERS) {
    const run = runnerOf(scheduler);
    if (run && !scheduler.unregister(run) && scheduler.isRegistered(run, commandIn(dataDir))) {
      throw new ColonyMemoryError("FILE_ERROR", `${scheduler.program} did not remove it. Check that you may use that.`);
    }
    removeFiles(scheduler, dataDir);
  }
}

function removeFiles(scheduler: Scheduler, dataDir: string): void {
  for (const path of filesOf(scheduler, dataDir).keys()) onFile("remove", path, () => rmSync(path, { force: true }));
}

function runnerOf({ program }: Scheduler): Run | undefined {
  const [path] = onPath(program);
  if (!path || !servesThisHome(path)) return undefined;
  return (words, input = "") => {
    const { status, stdout, stderr, error } = spawnSync(path, words, { input, encoding: "utf8", timeout: PATIENCE_MS });
    return { ok: status === 0, stdout: stdout ?? "", stderr: stderr || (status === null ? String(error) : "") };
  };
}

/**
 * The system's scheduler serves the account, whatever HOME says. Under another HOME, as in a trial or under sudo, it
 * is left alone, and only a program that was put into that home or a temporary folder is used.
 */
function servesThisHome(program: string): boolean {
  const real = (path: string): string => bestEffort(() => realpathSync(path)) ?? path;
  const home = real(homeFolder());
  if (home === real(bestEffort(() => userInfo().homedir) ?? "/nowhere")) return true;
  return [home, real(tmpdir())].some((folder) => real(program).startsWith(folder + sep));
}

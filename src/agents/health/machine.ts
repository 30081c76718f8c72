// This machine's settings and keys, and whether what `init` put in place is still there, and starts.

import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Options } from "../../config/options.js";
import { settingPath } from "../../config/paths.js";
import type { Settings } from "../../config/settings.js";
import type { Source } from "../../config/sources.js";
import { vaultName } from "../../config/vault-target.js";
import { ColonyMemoryError, onFile, quote } from "../../errors.js";
import { owedRestoreMarker, restoreOwed } from "../../files/memory-folder.js";
import { makePrivateFolder } from "../../local/private-file.js";
import { Keys } from "../../repository/keys.js";
import { sharesDisk } from "../init/survey.js";
import { launcherIn } from "../launcher.js";
import { readNote } from "../notes.js";
import { commandLine } from "../quoting.js";
import { findSources } from "../sources.js";
import { hasTimerFiles, plannedTimer, runningTimer } from "../timer/timer.js";
import { type Host, hostsOf, missingHook } from "../wiring.js";
import { Attention, type Checks } from "./checks.js";

const MEND = "Run `colony-memory init`.";
const RUN_NOW = "`colony-memory hook timer` tries again now.";

export function examineSettings({ vault, dataDir, memoryDir, sources }: Settings): string {
  onFile("write in", dataDir, () => {
    makePrivateFolder(dataDir);
    rmSync(mkdtempSync(join(dataDir, "doctor-")), { recursive: true });
  });
  if (memoryDir && !statSync(memoryDir, { throwIfNoEntry: false })?.isDirectory()) {
    throw new ColonyMemoryError("INVALID_CONFIG", `COLONY_MEMORY_DIR, ${quote(memoryDir)}, is not a folder.`);
  }
  const marker = memoryDir && owedRestoreMarker(dataDir, memoryDir);
  if (marker && existsSync(marker)) throw restoreOwed(memoryDir, marker);
  const state = `The vault is ${vaultName(vault)}, and local state is in ${dataDir}.`;
  return sharesDisk(vault, sources) ? `${state} The vault is on the same disk, and would be lost with it.` : state;
}

export async function examineKeys(settings: Settings, { secretFile }: Options): Promise<string> {
  const keys = await Keys.load(settings);
  keys.checkCanWrite();
  if (secretFile && process.platform !== "win32" && statSync(settingPath("secretFile", secretFile)).mode & 0o044) {
    throw new Attention("Other users can read COLONY_MEMORY_SECRET_FILE. Run chmod 600 on it.");
  }
  if (keys.cipher) return `Backups are encrypted, and signed as ${keys.signer?.did}.`;
  return "None is set, so backups are not encrypted. `colony-memory keygen` makes one.";
}

export async function examineSetUp(checks: Checks, dataDir: string, sources: Source[]): Promise<void> {
  const { hooks = true, timer = "registered" } = readNote(dataDir, "set-up") ?? {};
  const starts = (hooks || timer !== "none") && launcherStarts(dataDir);
  const checkStarts = (): void => {
    if (!starts) throw new Attention(`${launcherIn(dataDir).at(-1)} does not start, so nothing is saved. ${MEND}`);
  };
  for (const host of checks.subjects("hooks", () => hostsOf(sources))) {
    await checks.add(`hooks ${host.runtime.name}`, () => {
      if (!hooks) return "None was asked for. `colony-memory init` adds them.";
      examineHooks(host, dataDir);
      checkStarts();
      return `In place in ${host.home}, and they start.`;
    });
  }
  await checks.add("timer", () => {
    if (timer === "none") return "None was asked for. `colony-memory init` adds one.";
    const state = examineTimer(dataDir, timer === "idle");
    checkStarts();
    return state;
  });
  await checks.add("restore drill", () => {
    const drill = readNote(dataDir, "drill");
    if (drill?.error)
      throw new Attention(`It failed at ${drill.at}. ${drill.error.message} ${RUN_NOW}`, drill.error.code);
    return drill ? `A restore from the vault matched at ${drill.at}.` : `There has been none. ${MEND}`;
  });
}

/** Worth knowing, but a user may have chosen it. */
export async function examineOthers(checks: Checks, sources: Source[]): Promise<void> {
  const others = checks
    .subjects("not protected", findSources)
    .filter(({ dir }) => !sources.some((source) => source.dir === dir));
  const named = others.map(({ label, dir }) => `${label} (${dir})`).join(", ");
  const gain = "It takes their instructions and skills too, which a backup of a memory folder leaves out.";
  if (named) await checks.add("not protected", () => `${named}. ${MEND} ${gain}`);
}

/** With no variables, as a scheduler starts it. Windows cannot start a program without them. */
function launcherStarts(dataDir: string): boolean {
  const [program = "", ...words] = launcherIn(dataDir);
  const env = process.platform === "win32" ? undefined : {};
  return spawnSync(program, [...words, "--version"], { env, stdio: "ignore", timeout: 20_000 }).status === 0;
}

function examineHooks(host: Host, dataDir: string): void {
  const missing = missingHook(host, launcherIn(dataDir));
  if (missing) throw new Attention(`A hook is gone from ${missing}, or has been changed. ${MEND}`);
  const off = host.runtime.hooksOff?.(host.home);
  if (off) throw new Attention(`They are switched off. ${off}`);
}

function examineTimer(dataDir: string, wasIdle: boolean): string {
  const last = readNote(dataDir, "timer");
  if (last?.error)
    throw new Attention(`Its run at ${last.at} failed. ${last.error.message} ${RUN_NOW}`, last.error.code);
  const ran = last ? `It last ran at ${last.at}.` : "It has not run yet.";
  const running = runningTimer(dataDir);
  if (running) return `In place in ${running.scheduler}, and it starts. ${ran}`;
  if (!wasIdle || !hasTimerFiles(dataDir)) throw new Attention(`It is gone, or its scheduler has stopped it. ${MEND}`);
  return `No scheduler took it. Have one run \`${commandLine(plannedTimer(dataDir).command)}\` every hour. ${ran}`;
}

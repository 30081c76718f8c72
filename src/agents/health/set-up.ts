// Whether what `init` put in place is still there, and starts.
import { spawnSync } from "node:child_process";
import type { Source } from "../../config/sources.js";
import { launcherIn } from "../launcher.js";
import { readNote } from "../notes.js";
import { commandLine } from "../quoting.js";
import { findSources } from "../sources.js";
import { hasTimerFiles, plannedTimer, runningTimer } from "../timer/timer.js";
import { type Host, hostsOf, missingHook } from "../wiring.js";
import { Attention, type Checks } from "./checks.js";

const MEND = "Run `colony-memory init`.";
const RUN_NOW = "`colony-memory hook timer` tries again now.";

export async function examineSetUp(checks: Checks, dataDir: string, sources: Source[]): Promise<void> {
  const { hooks = true, timer = "registered" } = readNote(dataDir, "set-up") ?? {};
  const starts = (hooks || timer !== "none") && launcherStarts(dataDir);
  const checkStarts = (): void => {
    if (!starts) throw new Attention(`${launcherIn(dataDir).at(-1)} does not start, so nothing is saved. ${MEND}`);
  };
  for (const host of hostsOf(sources)) {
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
  const others = findSources().filter(({ dir }) => !sources.some((source) => source.dir === dir));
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

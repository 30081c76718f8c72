// `colony-memory hook EVENT RUNTIME`, in the protocol of Claude Code and Codex, which our two plugins speak too.
// The end of a turn only leaves word and returns. All other work is loaded on demand.
import { spawn } from "node:child_process";
import { Mailbox, type Turn } from "../agents/hooks/mailbox.js";
import { unattendedOptions } from "../agents/hooks/options.js";
import { stateFolders } from "../config/paths.js";
import { asColonyMemoryError } from "../errors.js";
import { parseObject } from "../format/json.js";
import { bestEffort } from "../local/private-file.js";
import { inertLine } from "../text/inert.js";
import { readStdin, STDERR, STDOUT, stdinIsTerminal, writeAll } from "./stdio.js";

const USAGE = "Usage: colony-memory hook session-start|turn-end|pull RUNTIME, or colony-memory hook timer\n";
const MAX_SESSION_LENGTH = 200;

interface Told {
  notices: string[];
  context?: string | undefined;
}

/** Returns the exit code, which for a runtime's event is 0 whatever happens: another would disturb the turn. */
export async function runHook([event, runtime]: string[]): Promise<number> {
  if (event === "timer") return runTimer();
  if (event === "save") {
    await (await import("../operations/unattended/saver.js")).saveTurns(unattendedOptions());
    return 0;
  }
  if (!runtime || !(event === "turn-end" || event === "session-start" || event === "pull")) {
    writeAll(STDERR, USAGE);
    return 1;
  }
  const { notices, context } = await answer(event, runtime).catch(
    (error: unknown): Told => ({ notices: [`The memory is not being saved. ${asColonyMemoryError(error).message}`] }),
  );
  const output = {
    ...(notices.length > 0 && { systemMessage: oneLine(notices) }),
    ...(context && { hookSpecificOutput: { hookEventName: "SessionStart", additionalContext: context } }),
  };
  if (Object.keys(output).length > 0) bestEffort(() => writeAll(STDOUT, `${JSON.stringify(output)}\n`));
  return 0;
}

async function answer(event: "turn-end" | "session-start" | "pull", runtime: string): Promise<Told> {
  const input = (await stdinIsTerminal()) ? null : bestEffort(() => parseObject(readStdin().toString()));
  const options = unattendedOptions();
  const { dataDir } = stateFolders(options);
  const mailbox = new Mailbox(dataDir);
  if (event === "turn-end") {
    const session = typeof input?.session_id === "string" ? input.session_id.slice(0, MAX_SESSION_LENGTH) : undefined;
    handOver(mailbox, dataDir, { runtime, session, at: Date.now() });
    return { notices: mailbox.takeNotices() };
  }
  const { pull, contextFor } = await import("../operations/unattended/session-start.js");
  if (!(await pull(options, runtime))) handOver(mailbox, dataDir, { runtime, at: Date.now(), pulls: true });
  if (event === "pull") return { notices: [] };
  const context = await contextFor(options, typeof input?.cwd === "string" ? input.cwd : undefined);
  return { context, notices: mailbox.takeNotices() };
}

function handOver(mailbox: Mailbox, dataDir: string, turn: Turn): void {
  mailbox.addTurn(turn);
  if (mailbox.hasOtherSaver()) return;
  const words = [process.argv[1] ?? "", "hook", "save"];
  const saver = spawn(process.execPath, words, { cwd: dataDir, detached: true, stdio: "ignore", windowsHide: true });
  saver.on("error", () => undefined);
  if (saver.pid) mailbox.noteSaver(saver.pid);
  else mailbox.addNotice("The memory is not being saved, as no process can be started.");
}

function oneLine([first, ...others]: string[]): string {
  const more = others.length > 0 ? ` (And ${others.length} more.)` : "";
  return inertLine(`colony-memory: ${first}${more} See \`colony-memory doctor\`.`);
}

/** A scheduler keeps stderr in its log, or mails it. */
async function runTimer(): Promise<number> {
  const problems = await (await import("../operations/unattended/timer.js")).runTimer(unattendedOptions());
  for (const { code, message } of problems) writeAll(STDERR, `error ${code}: ${inertLine(message)}\n`);
  return Number(problems.length > 0);
}

// `colony-memory hook …`: what the runtimes and the timer call.

import { Mailbox } from "../../agents/hooks/mailbox.js";
import { unattendedOptions } from "../../config/layers.js";
import { stateFolders } from "../../config/paths.js";
import type { JsonObject } from "../../format/json.js";
import { report, STDERR, writeAll } from "../stdio.js";
import { endTurn, handOver, serveHook, type Told } from "./protocol.js";

const USAGE = "Usage: colony-memory hook session-start|turn-end|pull RUNTIME, or colony-memory hook timer\n";
/** `pull` is the start of a session, for a runtime that cannot show anything yet. */
const EVENTS = ["turn-end", "session-start", "pull"];

/** Returns the exit code, which for a runtime's event is 0 whatever happens: another would disturb the turn. */
export async function runHook([event = "", word]: string[]): Promise<number> {
  if (event === "timer") return runTimer();
  if (word && event === "save") await (await import("./saver.js")).saveTurns(word);
  else if (word && EVENTS.includes(event)) await serveHook((input) => answer(event, word, input));
  else {
    writeAll(STDERR, USAGE);
    return 1;
  }
  return 0;
}

async function answer(event: string, runtime: string, input: JsonObject): Promise<Told> {
  const options = unattendedOptions();
  const saver = { dataDir: stateFolders(options).dataDir, executable: process.argv[1] ?? "" };
  if (event === "turn-end") return endTurn(saver, runtime, input);
  const { pull, contextFor } = await import("./session-start.js");
  if (!(await pull(options, runtime))) handOver(saver, { runtime, at: Date.now(), pulls: true });
  if (event === "pull") return { notices: [] };
  const context = await contextFor(options, typeof input.cwd === "string" ? input.cwd : undefined);
  return { context, notices: new Mailbox(saver.dataDir).takeNotices() };
}

/** A scheduler keeps stderr in its log, or mails it. */
async function runTimer(): Promise<number> {
  const problems = await (await import("./timer.js")).runTimer(unattendedOptions());
  for (const problem of problems) report("error", problem);
  return Number(problems.length > 0);
}

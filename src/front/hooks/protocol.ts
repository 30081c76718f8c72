// What a hook hears and says, in the protocol of Claude Code and Codex, which our two plugins speak too.
import { Mailbox, type Turn } from "../../agents/hooks/mailbox.js";
import { asColonyMemoryError, bestEffort } from "../../errors.js";
import { type JsonObject, parseObject } from "../../format/json.js";
import { inertLine } from "../../text/inert.js";
import { readStdin, STDOUT, stdinIsTerminal, writeAll } from "../stdio.js";

const MAX_SESSION_LENGTH = 200;

export interface Told {
  notices: string[];
  context?: string | undefined;
}

/** Where the turns are left, and the script that saves them. */
export interface Saver {
  dataDir: string;
  executable: string;
}

/** Never throws, and prints nothing that the runtime does not expect. */
export async function serveHook(work: (input: JsonObject) => Promise<Told> | Told): Promise<void> {
  let told: Told;
  try {
    const input = (await stdinIsTerminal()) ? null : bestEffort(() => parseObject(readStdin().toString()));
    told = await work(input ?? {});
  } catch (error) {
    told = { notices: [`The memory is not being saved. ${asColonyMemoryError(error).message}`] };
  }
  const { notices, context } = told;
  const output = {
    ...(notices.length > 0 && { systemMessage: oneLine(notices) }),
    ...(context && { hookSpecificOutput: { hookEventName: "SessionStart", additionalContext: context } }),
  };
  if (Object.keys(output).length > 0) bestEffort(() => writeAll(STDOUT, `${JSON.stringify(output)}\n`));
}

export function endTurn(saver: Saver, runtime: string, { session_id: id }: JsonObject): Told {
  const session = typeof id === "string" ? id.slice(0, MAX_SESSION_LENGTH) : undefined;
  handOver(saver, { runtime, session, at: Date.now() });
  return { notices: new Mailbox(saver.dataDir).takeNotices() };
}

export function handOver({ dataDir, executable }: Saver, turn: Turn): void {
  const mailbox = new Mailbox(dataDir);
  mailbox.addTurn(turn);
  if (mailbox.hasOtherSaver()) return;
  // Loading it takes as long as all the rest.
  const { spawn } = process.getBuiltinModule("node:child_process");
  const words = [executable, "hook", "save", dataDir];
  const saver = spawn(process.execPath, words, { cwd: dataDir, detached: true, stdio: "ignore", windowsHide: true });
  saver.on("error", () => undefined);
  if (saver.pid) mailbox.noteSaver(saver.pid);
  else mailbox.addNotice("The memory is not being saved, as no process can be started.");
}

function oneLine([first, ...others]: string[]): string {
  const more = others.length > 0 ? ` (And ${others.length} more.)` : "";
  return inertLine(`colony-memory: ${first}${more} See \`colony-memory doctor\`.`);
}

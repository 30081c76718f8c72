import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isWrittenBy, jobFor, millisecondsToWait } from "../../agents/hooks/jobs.js";
import { Mailbox } from "../../agents/hooks/mailbox.js";
import type { Options } from "../../config/options.js";
import { homeFolder, stateFolders } from "../../config/paths.js";
import { quote } from "../../errors.js";
import memoryContext from "../../operations/facts/context.js";
import { apart, syncUnattended, troublesOf } from "../../operations/unattended.js";

/** A person is waiting for the agent to start. */
const PULL_MS = 4000;

/** False if the sync is still to be done. It is safe to exit in the middle of one. */
export async function pull(options: Options, runtime: string): Promise<boolean> {
  const { dataDir } = stateFolders(options);
  const mailbox = new Mailbox(dataDir);
  const sources = (options.sources ?? []).filter((source) => isWrittenBy(source, runtime));
  // This may save a turn before its own saver does.
  const jobs = sources.map((source) => jobFor(source, mailbox.waitingTurns()));
  const mayWrite = millisecondsToWait(dataDir, Date.now()) === 0;
  const outcome = mayWrite
    ? await Promise.race([syncUnattended(options, jobs), sleep(PULL_MS, "late" as const)])
    : undefined;
  const late = `The vault took over ${PULL_MS / 1000} s, so this session may lack what other machines have saved.`;
  const ofFacts = outcome === "late" ? late : outcome && `The facts are not saved. ${outcome.message}`;
  mailbox.setAlarm(troublesOf(options)[0]?.message ?? ofFacts);
  return mayWrite && outcome !== "late";
}

/** The facts that the agent should start with, in the project that it was started in. */
export async function contextFor(options: Options, folder: string | undefined): Promise<string | undefined> {
  const scope = folder && projectAt(folder);
  const reply = await apart(options, async (context) =>
    context.settings.facts.mode === "off" ? undefined : memoryContext.run({ scope }, context),
  );
  if (reply.status === "error") new Mailbox(stateFolders(options).dataDir).addNotice(reply.error.message);
  const notes = reply.status === "ok" ? reply.result?.text : undefined;
  if (!notes) return undefined;
  return scope ? `In colony-memory, this project's scope is ${quote(scope)}.\n${notes}` : notes;
}

/** The scope of a session's facts: its repository's name, else its folder's. A path would differ between machines. */
function projectAt(folder: string): string | undefined {
  // A home may be a repository of dotfiles, which is not the project.
  for (let root = folder; root !== dirname(root) && root !== homeFolder(); root = dirname(root)) {
    if (existsSync(join(root, ".git"))) return basename(root);
  }
  return basename(folder) || undefined;
}

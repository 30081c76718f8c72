// Syncs that nobody watches. What they have to say is left for the next hook to show.

import { drill } from "../agents/drill.js";
import { troubleOf } from "../agents/health/source.js";
import { type Job, noteWrites } from "../agents/hooks/jobs.js";
import { Mailbox } from "../agents/hooks/mailbox.js";
import { writeNote } from "../agents/notes.js";
import { laidOut } from "../agents/sources.js";
import type { Options } from "../config/options.js";
import { stateFolders } from "../config/paths.js";
import { ownPathsOf } from "../config/settings.js";
import type { Source } from "../config/sources.js";
import { type Answer, type ErrorBody, quote, quoteSome, type Warning } from "../errors.js";
import { sourceKey } from "../sync/source.js";
import { statusOf, writeStatus } from "../sync/status.js";
import { unsavedNames } from "../sync/unsaved.js";
import { type Context, envelope } from "./context.js";
import memorySync from "./facts/sync.js";
import sync from "./snapshots/sync.js";
import { repositoryOf } from "./stores.js";

/** Each of these tells of something new, although its code came before. */
const EVENTS = ["SHRINK", "MERGE_CONFLICT", "SKIPPED_FILE"];

/** The person who runs `init`. */
type Watcher = Pick<Context, "acceptRollback" | "progress">;

/** With a context, and so a limit on the network's time, of its own. */
export function apart<T>(options: Options, work: (context: Context) => Promise<T>, watcher?: Watcher) {
  return envelope(
    options,
    { caller: "command", acceptRollback: watcher?.acceptRollback, progress: watcher?.progress },
    work,
  );
}

export async function syncSource(options: Options, { source, author }: Job, watcher?: Watcher) {
  const { dir, label, runtime = author?.runtime } = source;
  const alone = { ...options, runtime, session: author?.session, sources: [source] };
  const reply = await apart(alone, (context) => sync.run({ dir, label }, context), watcher);
  if (reply.status === "error") noteFailure(stateFolders(options).dataDir, source, reply.error);
  return reply;
}

/** With no request. A runtime's folder is touched at every turn, so its times alone cannot tell. */
export async function isSaved(options: Options, source: Source): Promise<boolean> {
  const status = statusOf(stateFolders(options).dataDir, source);
  if (!status || status.lastRun.error) return false;
  const reply = await apart(options, async (context) =>
    unsavedNames(await repositoryOf(context), laidOut(source), ownPathsOf(options)),
  );
  return reply.status === "ok" && reply.result.length === 0;
}

export function syncFacts(options: Options): Promise<Answer<{ pushed: number }>> {
  return apart(options, async (context) => {
    const { facts, secret } = context.settings;
    return facts.mode !== "off" && secret ? memorySync.run({}, context) : { pushed: 0 };
  });
}

/** Returns the failure of the facts' sync, if any. That of a source is in its status. */
export async function syncUnattended(options: Options, jobs: Job[]): Promise<ErrorBody | undefined> {
  const { dataDir } = stateFolders(options);
  const mailbox = new Mailbox(dataDir);
  const before = troublesOf(options)[0];
  let writes = 0;
  for (const job of jobs) {
    const told = statusOf(dataDir, job.source)?.lastRun.warnings ?? [];
    const reply = await syncSource(options, job);
    if (reply.status === "ok" && reply.result.pushed.length + reply.result.merged.length > 0) writes++;
    for (const warning of reply.warnings ?? []) if (isNews(warning, told)) mailbox.addNotice(warning.message);
  }
  const facts = await syncFacts(options);
  if (facts.status === "ok" && facts.result.pushed > 0) writes++;
  if (countsWrites(options)) noteWrites(dataDir, writes, Date.now());
  const after = troublesOf(options)[0];
  if (after?.code !== before?.code) mailbox.setAlarm(after?.message);
  return facts.status === "error" ? facts.error : undefined;
}

export function troublesOf(options: Options): Warning[] {
  const { dataDir } = stateFolders(options);
  return (options.sources ?? []).flatMap((source) => troubleOf(dataDir, source) ?? []);
}

/** Sync notes its own, but not one that came before it could start, such as a secret that is gone. */
function noteFailure(dataDir: string, source: Source, error: ErrorBody): void {
  const status = statusOf(dataDir, source) ?? { held: [], leftOut: [], waiting: 0, lastRun: undefined };
  if (status.lastRun?.error?.code === error.code) return;
  const lastRun = { at: new Date().toISOString(), error, warnings: [] };
  writeStatus(dataDir, sourceKey(source), { ...status, lastRun });
}

const countsWrites = ({ vault }: Options): boolean => (vault || "colony") === "colony";

function isNews({ code, message }: Warning, told: Warning[]): boolean {
  return !told.some((old) => old.code === code && (old.message === message || !EVENTS.includes(code)));
}

/** `error` is the first failure, and `advice` tells of what only the vault has. */
export async function drillAll(options: Options, sources: Source[]) {
  let error: ErrorBody | undefined;
  const advice: string[] = [];
  for (const source of sources) {
    const reply = await apart(options, async (context) =>
      drill(await repositoryOf(context), source, ownPathsOf(options), () => syncSource(options, { source })),
    );
    if (reply.status === "error") error ??= reply.error;
    if (reply.status === "error" || reply.result.length === 0) continue;
    const problem = `In ${quote(source.label)}, ${quoteSome(reply.result)} can have no place here, and did not come back.`;
    advice.push(`${problem} Fetch that with \`colony-memory restore --label ${source.label} --to FOLDER\`.`);
  }
  if (sources.length > 0) writeNote(stateFolders(options).dataDir, "drill", { at: new Date().toISOString(), error });
  return { error, advice };
}

import { drill } from "../../agents/drill.js";
import { daysSince } from "../../agents/health/checks.js";
import { jobFor } from "../../agents/hooks/jobs.js";
import { Mailbox } from "../../agents/hooks/mailbox.js";
import { readNote, writeNote } from "../../agents/notes.js";
import { sendHeartbeat } from "../../agents/timer/heartbeat.js";
import type { Options } from "../../config/options.js";
import { stateFolders } from "../../config/paths.js";
import { ownPathsOf } from "../../config/settings.js";
import type { Source } from "../../config/sources.js";
import { type Answer, type ErrorBody, quote, type Warning } from "../../errors.js";
import { quoteSome } from "../../text/quote-some.js";
import memoryCurate from "../facts/curate.js";
import { repositoryOf } from "../stores.js";
import { apart, syncSource, syncUnattended, troublesOf } from "./runs.js";

const DRILL_DAYS = 7;

const errorOf = (reply: Answer): ErrorBody | undefined => (reply.status === "error" ? reply.error : undefined);

/** The hourly run. Returns what went wrong. */
export async function runTimer(options: Options): Promise<Warning[]> {
  const { dataDir } = stateFolders(options);
  const sources = options.sources ?? [];
  const uncurated = await curate(options);
  const unsynced = await syncUnattended(
    options,
    sources.map((source) => jobFor(source, new Mailbox(dataDir).waitingTurns())),
  );
  const troubles = troublesOf(options);
  const last = readNote(dataDir, "drill");
  const isDue = !last || last.error || Math.abs(daysSince(last.at, new Date())) >= DRILL_DAYS;
  const unrestored = isDue && troubles.length === 0 ? (await drillAll(options, sources)).error : undefined;
  const problems = [...troubles, unsynced, uncurated, unrestored].flatMap((problem) => problem ?? []);
  const unheard = await beat(options, problems.length === 0);

  // A source's trouble has its own record, which the next good sync clears.
  const error = troubles.length > 0 ? undefined : (unsynced ?? uncurated ?? unheard);
  writeNote(dataDir, "timer", { at: new Date().toISOString(), error });
  if (unrestored) new Mailbox(dataDir).addNotice(unrestored.message);
  return unheard ? [...problems, unheard] : problems;
}

/** `error` is the first failure, and `advice` tells of what only the vault has. */
export async function drillAll(options: Options, sources: Source[]) {
  let error: ErrorBody | undefined;
  const advice: string[] = [];
  for (const source of sources) {
    const reply = await apart(options, async (context) =>
      drill(await repositoryOf(context), source, ownPathsOf(options), () => syncSource(options, { source })),
    );
    error ??= errorOf(reply);
    if (reply.status === "error" || reply.result.length === 0) continue;
    const problem = `In ${quote(source.label)}, ${quoteSome(reply.result)} can have no place here, and did not come back.`;
    advice.push(`${problem} Fetch that with \`colony-memory restore --label ${source.label} --to FOLDER\`.`);
  }
  writeNote(stateFolders(options).dataDir, "drill", { at: new Date().toISOString(), error });
  return { error, advice };
}

async function curate(options: Options): Promise<ErrorBody | undefined> {
  return errorOf(
    await apart(options, async (context) => context.settings.facts.mode === "off" || memoryCurate.run({}, context)),
  );
}

async function beat(options: Options, ok: boolean): Promise<ErrorBody | undefined> {
  // Only what it needs, so that it can still report that another setting is wrong.
  const { heartbeat: url, timeout, httpsProxy, noProxy, home } = options;
  const reply = await apart({ heartbeat: url, timeout, httpsProxy, noProxy, home }, async ({ settings }) => {
    if (settings.heartbeat) await sendHeartbeat(settings.heartbeat, ok, settings.network);
  });
  return errorOf(reply);
}

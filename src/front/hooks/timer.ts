import { daysSince } from "../../agents/health/checks.js";
import { jobFor } from "../../agents/hooks/jobs.js";
import { Mailbox } from "../../agents/hooks/mailbox.js";
import { readNote, writeNote } from "../../agents/notes.js";
import type { Options } from "../../config/options.js";
import { stateFolders } from "../../config/paths.js";
import type { Settings } from "../../config/settings.js";
import type { ErrorBody, Warning } from "../../errors.js";
import { HttpClient } from "../../net/http.js";
import type { Context } from "../../operations/context.js";
import memoryCurate from "../../operations/facts/curate.js";
import { apart, drillAll, syncUnattended, troublesOf } from "../../operations/unattended.js";

const DRILL_DAYS = 7;

/** The hourly run. Returns what went wrong. */
export async function runTimer(options: Options): Promise<Warning[]> {
  const { dataDir } = stateFolders(options);
  const sources = options.sources ?? [];
  const uncurated = await failureOf(
    options,
    async (context) => context.settings.facts.mode === "off" || memoryCurate.run({}, context),
  );
  const unsynced = await syncUnattended(
    options,
    sources.map((source) => jobFor(source, new Mailbox(dataDir).waitingTurns())),
  );
  const troubles = troublesOf(options);
  const last = readNote(dataDir, "drill");
  const isDue = !last || last.error || Math.abs(daysSince(last.at)) >= DRILL_DAYS;
  const unrestored = isDue && troubles.length === 0 ? (await drillAll(options, sources)).error : undefined;
  const problems = [...troubles, unsynced, uncurated, unrestored].flatMap((problem) => problem ?? []);
  // Only what it needs, so that it can still report that another setting is wrong.
  const { heartbeat, timeout, httpsProxy, noProxy, home } = options;
  const unheard = await failureOf({ heartbeat, timeout, httpsProxy, noProxy, home }, ({ settings }) =>
    sendHeartbeat(settings, problems.length === 0),
  );

  // A source's trouble has its own record, which the next good sync clears.
  const error = troubles.length > 0 ? undefined : (unsynced ?? uncurated ?? unheard);
  writeNote(dataDir, "timer", { at: new Date().toISOString(), error });
  if (unrestored) new Mailbox(dataDir).addNotice(unrestored.message);
  return unheard ? [...problems, unheard] : problems;
}

async function failureOf(
  options: Options,
  work: (context: Context) => Promise<unknown>,
): Promise<ErrorBody | undefined> {
  const reply = await apart(options, work);
  return reply.status === "error" ? reply.error : undefined;
}

/** Tells a service such as Healthchecks.io how a run ended. The URL is a credential, so a failure names only its origin. */
async function sendHeartbeat({ heartbeat: url, network }: Settings, ok: boolean): Promise<void> {
  if (!url) return;
  const client = new HttpClient(url, network);
  const path = ok ? url.pathname : `${url.pathname.replace(/\/$/, "")}/fail`;
  try {
    const { status, body } = await client.send({ method: "GET", path: path + url.search });
    if (status >= 300) throw client.unavailable(`it answered the heartbeat with ${status}`);
    // Healthchecks.io answers 200 and "OK (reason)" for a check that it does not know, or hears from too often.
    if (body.toString().startsWith("OK (")) throw client.unavailable("it did not count the heartbeat; check the URL");
  } finally {
    await client.close();
  }
}

// If this machine died now, what of a source would be lost?
import type { Source } from "../../config/sources.js";
import { type ErrorBody, quote, quoteSome } from "../../errors.js";
import { openStore } from "../../repository/open.js";
import type { Repository } from "../../repository/store.js";
import { hasChanged, type Status, statusOf } from "../../sync/status.js";
import { unsavedNames } from "../../sync/unsaved.js";
import { commandLine } from "../quoting.js";
import { laidOut } from "../sources.js";
import { Attention, daysSince } from "./checks.js";

const MEND = "Run `colony-memory sync`.";

/** What lasts until somebody mends it. It takes no request to tell. */
export function troubleOf(dataDir: string, source: Source): Pick<ErrorBody, "code" | "message"> | undefined {
  const { lastRun, held = [] } = statusOf(dataDir, source) ?? {};
  const label = quote(source.label);
  if (lastRun?.error) return { code: lastRun.error.code, message: `${label} is not saved. ${lastRun.error.message}` };
  if (held.length === 0) return undefined;
  const restore = ["colony-memory", "restore", "--missing", "--to", source.dir, "--label", source.label];
  const back = `\`${commandLine(restore)}\` brings them back`;
  const through = "`colony-memory sync --accept-loss` lets them through";
  return {
    code: "SHRINK",
    message: `In ${label}, the deletions of ${quoteSome(held)} are held. ${back}, and ${through}.`,
  };
}

export interface Examination {
  dataDir: string;
  /** Undefined while the vault does not answer. */
  repository: Repository | undefined;
  ownPaths: string[];
  maxAgeDays: number;
}

export async function examineSource(source: Source, examination: Examination): Promise<string> {
  const { dataDir, repository, maxAgeDays } = examination;
  const status = statusOf(dataDir, source);
  if (!status) throw new Attention(`${source.dir} has never been synced, so all of it would be lost. ${MEND}`);
  const unsaved = await unsavedIn(source, examination);
  const state = describe(status, unsaved);
  const trouble = troubleOf(dataDir, source);
  if (trouble)
    throw new Attention(`${trouble.message} ${state}${status.lastRun.error ? ` ${MEND}` : ""}`, trouble.code);
  if (repository) await checkVaultHasIt(repository, source, status);
  if (unsaved && daysSince(status.lastRun.at) > maxAgeDays) {
    throw new Attention(`${state} Nothing has saved it for too long. ${MEND}`);
  }
  return unsaved ? `${state} \`colony-memory sync\` saves it now.` : state;
}

async function checkVaultHasIt(repository: Repository, { label }: Source, { agreed, equalAt }: Status): Promise<void> {
  if (!agreed) return;
  if (agreed.vault !== repository.vault.id) {
    const problem = `It was last synced with another vault than ${repository.vault.location}.`;
    const advice = "Hooks and the timer use the saved one, so drop the variable or flag that names this one";
    throw new Attention(`${problem} ${advice}, or run \`colony-memory init\` to move here.`);
  }
  if (!(await openStore(repository, label).follows(agreed.position))) {
    throw new Attention(`The vault lacks what it had at ${equalAt}. ${MEND}`, "HISTORY_MISSING");
  }
}

/** In words. Undefined if nothing is. */
async function unsavedIn(source: Source, { dataDir, repository, ownPaths }: Examination): Promise<string | undefined> {
  if (!hasChanged(dataDir, source)) return undefined;
  const names = repository && (await unsavedNames(repository, laidOut(source), ownPaths).catch(() => undefined));
  if (!names) return "whatever has changed since";
  return names.length > 0 ? quoteSome(names) : undefined;
}

function describe({ equalAt, lastRun, waiting, leftOut }: Status, unsaved: string | undefined): string {
  return [
    equalAt ? `It last equalled the vault at ${equalAt}.` : "It has never equalled the vault.",
    unsaved ? `Unsaved: ${unsaved}.` : "Nothing is unsaved.",
    waiting > 0 && `Versions that wait on this machine: ${waiting}.`,
    leftOut.length > 0 && `Left out: ${quoteSome(leftOut)}.`,
    `The last run, at ${lastRun.at}, ${lastRun.error ? "failed" : "succeeded"}.`,
  ]
    .filter(Boolean)
    .join(" ");
}

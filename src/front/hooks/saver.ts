// The process that a hook leaves behind. It lets a burst of turns pass, syncs what changed, and ends.

import { setTimeout as sleep } from "node:timers/promises";
import { jobsFor, millisecondsToWait } from "../../agents/hooks/jobs.js";
import { Mailbox, SAVER_SILENCE_MS, type Turn } from "../../agents/hooks/mailbox.js";
import { unattendedOptions } from "../../config/layers.js";
import { asColonyMemoryError } from "../../errors.js";

const QUIET_MS = 1000;
/** Turns that never pause are saved this often. */
const LONGEST_BURST_MS = 20_000;

export async function saveTurns(dataDir: string): Promise<void> {
  const mailbox = new Mailbox(dataDir);
  // A hook adds its turn and then looks for a saver. A saver leaves and then looks for turns. So none is missed.
  while (mailbox.lastTurnAt() !== undefined && !mailbox.hasOtherSaver()) {
    mailbox.noteSaver(process.pid);
    const alive = setInterval(() => mailbox.noteSaver(process.pid), SAVER_SILENCE_MS / 4);
    try {
      await burstOver(mailbox, dataDir);
      await save(mailbox.takeTurns());
    } catch (error) {
      mailbox.setAlarm(`The memory is not being saved. ${asColonyMemoryError(error).message}`);
    } finally {
      clearInterval(alive);
      mailbox.clearSaver();
    }
  }
}

async function burstOver(mailbox: Mailbox, dataDir: string): Promise<void> {
  const start = performance.now();
  for (let last = mailbox.lastTurnAt(); last !== undefined; ) {
    await sleep(QUIET_MS);
    const newest = mailbox.lastTurnAt();
    const isOver = newest === last || performance.now() - start > LONGEST_BURST_MS;
    if (isOver && millisecondsToWait(dataDir, Date.now()) === 0) return;
    last = newest;
  }
}

async function save(turns: Turn[]): Promise<void> {
  if (turns.length === 0) return;
  const options = unattendedOptions();
  const likely = jobsFor(options, turns);
  if (likely.length === 0) return;
  const { isSaved, syncUnattended } = await import("../../operations/unattended.js");
  const jobs: typeof likely = [];
  for (const job of likely) if (job.pulls || !(await isSaved(options, job.source))) jobs.push(job);
  if (jobs.length > 0) await syncUnattended(options, jobs);
}

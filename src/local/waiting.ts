// Waiting for slow work: how long, how much at once, and what to do meanwhile.
import { setTimeout as sleep } from "node:timers/promises";

/** Exponential, with jitter, so that writers that collided do not collide again. */
export function backoffMilliseconds(attempt: number): number {
  return Math.min(100 * 2 ** attempt, 2000) * (0.25 + Math.random() * 0.75);
}

/** In steps, as a connection and its request each need a turn of the event loop. */
const HEAD_START_MS = [2, 1, 1];

/** Lets the requests behind `slow` leave before the processor is busy. True if it is still not settled. */
export async function headStart(slow: Promise<unknown>): Promise<boolean> {
  const settled = Promise.allSettled([slow]);
  for (const ms of HEAD_START_MS) if (await Promise.race([settled, sleep(ms)])) return false;
  return true;
}

/** Runs `work` only if `slow` keeps us waiting. Its result is undefined if it did not run, or failed. */
export async function whileWaiting<T, Extra>(
  slow: Promise<T>,
  work: () => Promise<Extra>,
): Promise<[T, Extra | undefined]> {
  const working = (await headStart(slow)) ? work().catch(() => undefined) : undefined;
  return [await slow, await working];
}

/** Works on `size` items at a time, and stops after the batch in which one fails. */
export async function inBatches<T>(items: T[], size: number, work: (item: T) => Promise<unknown>): Promise<void> {
  for (let start = 0; start < items.length; start += size)
    await allFinished(items.slice(start, start + size).map(work));
}

/** Like Promise.all, but nothing is still running when it throws. */
async function allFinished(work: Promise<unknown>[]): Promise<void> {
  const failed = (await Promise.allSettled(work)).find((outcome) => outcome.status === "rejected");
  if (failed) throw failed.reason;
}

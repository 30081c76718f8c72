import { setTimeout as sleep } from "node:timers/promises";
import { systemCode } from "../errors.js";

export function isRunning(pid: number): boolean {
  try {
    return pid > 0 && process.kill(pid, 0);
  } catch (error) {
    return systemCode(error) === "EPERM";
  }
}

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

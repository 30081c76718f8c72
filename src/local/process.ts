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

/** Time for requests to leave before the processor is busy, in steps, as each needs a turn of the event loop. */
const HEAD_START_MS = [6, 2, 2];

/** Runs `work` only if `slow` keeps us waiting. Its result is undefined if it did not run, or failed. */
export async function whileWaiting<T, Extra>(
  slow: Promise<T>,
  work: () => Promise<Extra>,
): Promise<[T, Extra | undefined]> {
  let working: Promise<Extra | undefined> | undefined;
  let timer: NodeJS.Timeout | undefined;
  const wait = (step: number): void => {
    if (step === HEAD_START_MS.length) working = work().catch(() => undefined);
    else timer = setTimeout(() => wait(step + 1), HEAD_START_MS[step]);
  };
  wait(0);
  const result = await slow.finally(() => clearTimeout(timer));
  return [result, await working];
}

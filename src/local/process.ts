import { systemCode } from "../errors.js";

export function isRunning(pid: number): boolean {
  try {
    return pid > 0 && process.kill(pid, 0);
  } catch (error) {
    return systemCode(error) === "EPERM";
  }
}

export function sleep(milliseconds: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

/** Exponential, with jitter, so that writers that collided do not collide again. */
export function backoffMilliseconds(attempt: number): number {
  return Math.min(100 * 2 ** attempt, 2000) * (0.25 + Math.random() * 0.75);
}

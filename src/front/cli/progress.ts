import { inertLine } from "../../text/inert.js";
import { isTerminal, STDERR, writeAll } from "../stdio.js";

const QUIET_MILLISECONDS = 300;
const REDRAW_MILLISECONDS = 100;
const ERASE_LINE = "\r\x1b[K";
/** A line that wrapped could not be erased. */
const [NO_WRAP, WRAP] = ["\x1b[?7l", "\x1b[?7h"];

/** Shows on a terminal's stderr the last step that `work` has named, and the seconds so far. Quick work shows nothing. */
export async function withProgress<T>(work: (progress?: (step: string) => void) => Promise<T>): Promise<T> {
  if (!isTerminal(STDERR)) return work();
  let [step, shown] = ["", ""];
  let start: number | undefined;
  let due = 0;
  const draw = (): void => {
    const now = performance.now();
    if (start === undefined || now < Math.max(due, start + QUIET_MILLISECONDS)) return;
    due = now + REDRAW_MILLISECONDS;
    const line = `[${Math.floor((now - start) / 1000)} s] ${inertLine(step)}`;
    if (line !== shown) writeAll(STDERR, ERASE_LINE + NO_WRAP + line + WRAP);
    shown = line;
  };
  // The timer draws while the work waits. While it keeps the processor, its own steps do.
  const timer = setInterval(draw, REDRAW_MILLISECONDS).unref();
  try {
    return await work((next) => {
      step = next;
      start ??= performance.now();
      draw();
    });
  } finally {
    clearInterval(timer);
    if (shown) writeAll(STDERR, ERASE_LINE);
  }
}

import { inertLine } from "../../text/inert.js";
import { isTerminal, STDERR, writeAll } from "../stdio.js";

const QUIET_MILLISECONDS = 300;
const REDRAW_MILLISECONDS = 100;
const ERASE_LINE = "\r\x1b[K";
/** A line that wrapped could not be erased. */
const [NO_WRAP, WRAP] = ["\x1b[?7l", "\x1b[?7h"];

/** One line on a terminal's stderr that tells what long work is doing. Quick work shows nothing. */
export class ProgressLine {
  readonly #enabled = isTerminal(STDERR);
  #due = performance.now() + QUIET_MILLISECONDS;
  #timer: NodeJS.Timeout | undefined;
  #drawn = false;

  readonly show = (step: string): void => {
    if (!this.#enabled) return;
    clearTimeout(this.#timer);
    const wait = this.#due - performance.now();
    if (wait <= 0) this.#draw(step);
    else this.#timer = setTimeout(() => this.#draw(step), wait).unref();
  };

  clear(): void {
    clearTimeout(this.#timer);
    if (this.#drawn) writeAll(STDERR, ERASE_LINE);
    this.#drawn = false;
  }

  #draw(step: string): void {
    writeAll(STDERR, ERASE_LINE + NO_WRAP + inertLine(step) + WRAP);
    this.#drawn = true;
    this.#due = performance.now() + REDRAW_MILLISECONDS;
  }
}

import { fstatSync, readSync, writeSync } from "node:fs";
import { ColonyMemoryError, fileError, systemCode, type Warning } from "../errors.js";
import { MAX_INPUT_BYTES, MB } from "../limits.js";
import { inertLine } from "../text/inert.js";

// Descriptors rather than streams: they cost nothing to load, and once a write returns it is safe to exit.

export const STDOUT = 1;
export const STDERR = 2;

/** `node:tty` loads all of `node:net`, which a pipe or a file can do without. */
export function isTerminal(descriptor: number): boolean {
  return fstatSync(descriptor).isCharacterDevice() && process.getBuiltinModule("node:tty").isatty(descriptor);
}

export const stdinIsTerminal = (): boolean => isTerminal(0);

export function readStdin(): Buffer {
  let buffer = Buffer.allocUnsafe(64 * 1024);
  let length = 0;
  for (;;) {
    if (length > MAX_INPUT_BYTES) {
      const problem = `The input passes the limit of ${MAX_INPUT_BYTES / MB} MB.`;
      throw new ColonyMemoryError("INPUT_TOO_LARGE", `${problem} Split the memory over several labels.`);
    }
    if (length === buffer.length) {
      // Pages cost memory only once written to, so one jump to the limit beats copying again and again.
      const larger = Buffer.allocUnsafe(length < 8 * MB ? 8 * MB : MAX_INPUT_BYTES + 1);
      buffer.copy(larger);
      buffer = larger;
    }
    try {
      const count = whenReady(() => readSync(0, buffer, length, buffer.length - length, null));
      if (count === 0) break;
      length += count;
    } catch (error) {
      // Windows ends a pipe with an error.
      if (systemCode(error) === "EOF") break;
      throw fileError("read", "stdin", error);
    }
  }
  return buffer.subarray(0, length);
}

/** Returns once the reader has it all, however slow, or has gone. */
export function writeAll(descriptor: number, output: string | Buffer): void {
  const bytes = typeof output === "string" ? Buffer.from(output) : output;
  try {
    for (let written = 0; written < bytes.length; ) written += whenReady(() => writeSync(descriptor, bytes, written));
  } catch (error) {
    // If stderr fails too, only the exit code is left to tell it.
    if (descriptor === STDOUT && systemCode(error) !== "EPIPE") throw fileError("write", "stdout", error);
  }
}

export function report(title: string, { code, message }: Warning): void {
  writeAll(STDERR, `${title} ${inertLine(`${code}: ${message}`)}\n`);
}

/** The parent may have made the descriptor non-blocking. */
function whenReady(transfer: () => number): number {
  for (;;) {
    try {
      return transfer();
    } catch (error) {
      if (systemCode(error) !== "EAGAIN") throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
    }
  }
}

import { fstatSync, readSync, writeSync } from "node:fs";
import { fileError, systemCode, type Warning } from "../errors.js";
import { inertLine } from "../text/inert.js";
import { CHUNK_BYTES, InputBuffer } from "./input-buffer.js";

// Descriptors rather than streams: they cost nothing to load, and once a write returns it is safe to exit.

export const STDOUT = 1;
export const STDERR = 2;

/** `node:tty` loads all of `node:net`, which a pipe or a file can do without. */
export function isTerminal(descriptor: number): boolean {
  return fstatSync(descriptor).isCharacterDevice() && process.getBuiltinModule("node:tty").isatty(descriptor);
}

export const stdinIsTerminal = (): boolean => isTerminal(0);

export function readStdin(): Buffer {
  const [input, chunk] = [new InputBuffer(), Buffer.allocUnsafe(CHUNK_BYTES)];
  for (let count = readChunk(chunk); count > 0; count = readChunk(chunk)) input.append(chunk.subarray(0, count));
  return input.bytes;
}

function readChunk(chunk: Buffer): number {
  try {
    return whenReady(() => readSync(0, chunk));
  } catch (error) {
    // Windows ends a pipe with an error.
    if (systemCode(error) === "EOF") return 0;
    throw fileError("read", "stdin", error);
  }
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

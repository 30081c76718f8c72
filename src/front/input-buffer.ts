import { ColonyMemoryError } from "../errors.js";
import { MAX_INPUT_BYTES, MB } from "../limits.js";
import { release } from "../release.js";

export const CHUNK_BYTES = 64 * 1024;

/** One request as it arrives, up to the limit. */
export class InputBuffer {
  #buffer = Buffer.allocUnsafe(CHUNK_BYTES);
  #length = 0;

  get bytes(): Buffer {
    return this.#buffer.subarray(0, this.#length);
  }

  append(chunk: Buffer): void {
    const length = this.#length + chunk.length;
    if (length > MAX_INPUT_BYTES) {
      const problem = `The input passes the limit of ${MAX_INPUT_BYTES / MB} MB.`;
      throw new ColonyMemoryError("INPUT_TOO_LARGE", `${problem} Split the memory over several labels.`);
    }
    if (length > this.#buffer.length) {
      // Pages cost memory only once written to, so one jump to the limit beats copying again and again.
      const larger = Buffer.allocUnsafe(length <= 8 * MB ? 8 * MB : MAX_INPUT_BYTES);
      this.bytes.copy(larger);
      release(this.#buffer);
      this.#buffer = larger;
    }
    this.#length += chunk.copy(this.#buffer, this.#length);
  }
}

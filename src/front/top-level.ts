import { bestEffort } from "../errors.js";
import { isObject, type JsonObject } from "../format/json.js";

const [QUOTE, BACKSLASH, BRACKET, BRACE, CLOSING_BRACKET, CLOSING_BRACE] = Buffer.from('"\\[{]}');
const MAX_BYTES = 64 * 1024;

/** A JSON object of any size as it arrives, with every object and list in it emptied. */
export class TopLevel {
  readonly #kept: number[] = [];
  #depth = 0;
  #inString = false;
  #escaped = false;

  /** Undefined if it is no object, or is large even so. */
  get members(): JsonObject | undefined {
    const value = bestEffort((): unknown => JSON.parse(Buffer.from(this.#kept).toString()));
    return isObject(value) ? value : undefined;
  }

  append(chunk: Buffer): void {
    for (let at = 0; at < chunk.length; at++) {
      const byte = chunk[at] ?? 0;
      const before = this.#depth;
      if (this.#escaped) this.#escaped = false;
      else if (byte === QUOTE) this.#inString = !this.#inString;
      else if (this.#inString) this.#escaped = byte === BACKSLASH;
      else if (byte === BRACE || byte === BRACKET) this.#depth++;
      else if (byte === CLOSING_BRACE || byte === CLOSING_BRACKET) this.#depth--;
      if ((before <= 1 || this.#depth <= 1) && this.#kept.length < MAX_BYTES) this.#kept.push(byte);
    }
  }
}

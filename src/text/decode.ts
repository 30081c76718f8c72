import { isUtf8 } from "node:buffer";
import { ColonyMemoryError } from "../errors.js";

/** UTF-8 or UTF-16, without its byte order mark. */
export function decodeText(bytes: Buffer): string {
  if (!isUtf16(bytes)) return checkedUtf8(bytes).toString();
  const start = bytes.toString("hex", 0, 4);
  if (/^(0000|(..00|fffe)0000)/.test(start)) throw invalidJson("It looks like UTF-32. Send UTF-8.");
  const bigEndian = /^(feff|00)/.test(start);
  if (bytes.length % 2 === 1) throw invalidJson("It looks like UTF-16, but ends in half a character.");
  return (bigEndian ? Buffer.from(bytes).swap16() : bytes).toString("utf16le").replace(/^\ufeff+/, "");
}

/** Without its byte order mark, which would make the whole string twice as large. */
export function checkedUtf8(bytes: Buffer): Buffer {
  if (!isUtf8(bytes)) {
    throw invalidJson(`Byte ${firstBadByte(bytes)} is not UTF-8; the text may be Latin-1 or Windows-1252. Send UTF-8.`);
  }
  let offset = 0;
  while (bytes.toString("hex", offset, offset + 3) === "efbbbf") offset += 3;
  return bytes.subarray(offset);
}

/** JSON starts in ASCII, so without a mark a zero byte gives UTF-16 away. */
export function isUtf16(bytes: Buffer): boolean {
  return /^(feff|fffe|00|..00)/.test(bytes.toString("hex", 0, 2));
}

function firstBadByte(bytes: Buffer): number {
  let offset = 0;
  for (let step = 1 << 16; step >= 1; step >>= 1) {
    for (;;) {
      // A character is at most four bytes, so one of these ends falls between two.
      const end = [0, 1, 2, 3].map((extra) => offset + step + extra).find((to) => isUtf8(bytes.subarray(offset, to)));
      if (end === undefined) break;
      offset = end;
    }
  }
  return offset;
}

export function invalidJson(problem: string): ColonyMemoryError {
  return new ColonyMemoryError("INVALID_JSON", `The input is not valid JSON. ${problem}`);
}

import type { Edit } from "../text/edits.js";
import { LINE_FEED } from "../text/lines.js";
import { readableBytes } from "../text/readable.js";
import type { Text } from "../text/text.js";
import type { FileChange } from "./change.js";

const BYTE_ORDER_MARK = Buffer.from("\ufeff");

/** With the file's plain text on both sides, to whose bytes the edits refer. */
export type TextChange = FileChange & { before: Buffer; after: Buffer };

/** A document's words and lines alone, so that saving it in another encoding or with other line ends changes nothing. */
export function plainText(document: Text | undefined): Buffer {
  const readable = readableBytes(document?.joined() ?? Buffer.alloc(0));
  const text = BYTE_ORDER_MARK.equals(readable.subarray(0, 3)) ? readable.subarray(3) : readable;
  return (text.at(-1) ?? LINE_FEED) === LINE_FEED ? text : Buffer.concat([text, Buffer.of(LINE_FEED)]);
}

export const removedBy = (change: TextChange, { before }: Edit): Buffer =>
  change.before.subarray(before.start, before.end);

export const insertedBy = (change: TextChange, { after }: Edit): Buffer =>
  change.after.subarray(after.start, after.end);

/** What each edit of these changes removed, or inserted. */
export function partsOf(changes: TextChange[], part: typeof removedBy): Buffer[] {
  return changes.flatMap((change) => change.edits.map((edit) => part(change, edit)));
}

export const lengthOf = (texts: Buffer[]): number => texts.reduce((sum, text) => sum + text.length, 0);

import type { Edit } from "../text/edits.js";
import { readable } from "../text/readable.js";
import { NO_TEXT, Text } from "../text/text.js";
import type { FileChange } from "./change.js";

const BYTE_ORDER_MARK = "\ufeff";

/** With the file's plain text on both sides, to which the edits refer. */
export type TextChange = FileChange & { before: Text; after: Text };

/** A document's words and lines alone, so that saving it in another encoding or with other line ends changes nothing. */
export function plainText(document = NO_TEXT): Text {
  const marked = readable(document);
  const text = marked.startsWith(BYTE_ORDER_MARK) ? marked.part(Buffer.byteLength(BYTE_ORDER_MARK)) : marked;
  return text.endsLine() ? text : new Text([...text.pieces, Buffer.from("\n")]);
}

export const removedBy = (change: TextChange, { before }: Edit): Text => change.before.part(before.start, before.end);

export const insertedBy = (change: TextChange, { after }: Edit): Text => change.after.part(after.start, after.end);

/** What each edit of these changes removed, or inserted. */
export function partsOf(changes: TextChange[], part: typeof removedBy): Text[] {
  return changes.flatMap((change) => change.edits.map((edit) => part(change, edit)));
}

import type { Edit } from "../text/edits.js";
import { hasOnlyCrlf, inUtf8, readable, withLineFeeds } from "../text/readable.js";
import { NO_TEXT, Text } from "../text/text.js";
import type { FileChange } from "./change.js";

const BYTE_ORDER_MARK = "\ufeff";

/** With the file's text on both sides, as `comparable` gives it, to which the edits refer. */
export type TextChange = FileChange & { before: Text; after: Text };

/** A document's words and lines alone, so that saving it in another encoding or with other line ends changes nothing. */
export const plainText = (document = NO_TEXT): Text => inWholeLines(readable(document), "\n");

/** The plain texts of two versions. If both end their lines in CRLF, they keep that, which saves a copy of each. */
export function comparable(before = NO_TEXT, after = NO_TEXT): [Text, Text] {
  const [old, now] = [inUtf8(before), inUtf8(after)];
  if (hasOnlyCrlf(old) && hasOnlyCrlf(now)) return [inWholeLines(old, "\r\n"), inWholeLines(now, "\r\n")];
  return [inWholeLines(withLineFeeds(old), "\n"), inWholeLines(withLineFeeds(now), "\n")];
}

function inWholeLines(marked: Text, ending: string): Text {
  const text = marked.startsWith(BYTE_ORDER_MARK) ? marked.part(Buffer.byteLength(BYTE_ORDER_MARK)) : marked;
  return text.endsLine() ? text : new Text([...text.pieces, Buffer.from(ending)]);
}

export const plainPart = (text: Text, start: number, end: number): Text => withLineFeeds(text.part(start, end));

export const removedBy = (change: TextChange, { before }: Edit): Text =>
  plainPart(change.before, before.start, before.end);

export const insertedBy = (change: TextChange, { after }: Edit): Text =>
  plainPart(change.after, after.start, after.end);

/** What each edit of these changes removed, or inserted. */
export function partsOf(changes: TextChange[], part: typeof removedBy): Text[] {
  return changes.flatMap((change) => change.edits.map((edit) => part(change, edit)));
}

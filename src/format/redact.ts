import type { Documents } from "./documents.js";

const MARK = "[purged]";
/** How a file that is not UTF-8 is stored. */
const BINARY = /^data:application\/octet-stream;base64,(?=[A-Za-z0-9+/]*={0,2}$)/;

export interface Redaction {
  /** Documents to drop. */
  names?: ReadonlySet<string>;
  /** Text to erase from documents, names and messages. */
  text?: string | undefined;
}

/** `source` with a mark in place of each `text`. Never forms a new occurrence. */
export function redactText(source: string, text: string): string {
  let result = source.replaceAll(text, MARK);
  while (result.includes(text)) result = result.replaceAll(text, "");
  return result;
}

/** Redacts one version after another, and redoes only the documents that differ from the last. */
export function redactor({ names, text }: Redaction): (documents: Documents) => Documents | undefined {
  const last = new Map<string, [given: string, redacted: string]>();
  const redacted = (name: string, given: string): string => {
    const [lastGiven, lastRedacted] = last.get(name) ?? [];
    const result =
      given === lastGiven && lastRedacted !== undefined ? lastRedacted : text ? redactDocument(given, text) : given;
    last.set(name, [given, result]);
    return result;
  };
  return (documents) => {
    const result = new Map<string, string>();
    let changed = false;
    for (const [name, given] of documents) {
      if (names?.has(name)) continue;
      let kept = text ? redactText(name, text) : name;
      // Two names may become one, and neither document may be lost for it.
      for (let copy = 2; kept !== name && (documents.has(kept) || result.has(kept)); copy++) {
        kept = redactText(`${redactText(name, text ?? "")}~${copy}`, text ?? "");
      }
      const content = redacted(name, given);
      result.set(kept, content);
      changed ||= kept !== name || content !== given;
    }
    return changed || result.size !== documents.size ? result : undefined;
  };
}

function redactDocument(document: string, text: string): string {
  const prefix = BINARY.exec(document)?.[0];
  if (!prefix) return redactText(document, text);
  // Latin-1 maps bytes to characters one to one. A file that is not UTF-8 is often UTF-16 or Latin-1 text.
  const bytes = Buffer.from(document.slice(prefix.length), "base64").toString("latin1");
  const utf16 = Buffer.from(text, "utf16le");
  const latin1 = Buffer.from(text, "latin1").toString("latin1") === text ? [Buffer.from(text, "latin1")] : [];
  let result = bytes;
  for (const form of [Buffer.from(text), ...latin1]) result = redactText(result, form.toString("latin1"));
  for (const form of [utf16, Buffer.from(utf16).swap16()].map((spelling) => spelling.toString("latin1"))) {
    while (result.includes(form)) result = result.replaceAll(form, "");
  }
  // Text that only happens to occur in the base64 is not in the file.
  return result === bytes ? document : prefix + Buffer.from(result, "latin1").toString("base64");
}

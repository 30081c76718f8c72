import * as z from "zod/mini";
import { quote } from "../../errors.js";
import { textsOf } from "../../format/documents.js";
import { Authorship, type BlamedLine } from "../../history/blame.js";
import { readHistory } from "../../history/steps.js";
import { plainText } from "../../history/text-change.js";
import { MB } from "../../limits.js";
import { snapshotFor } from "../../repository/choose-snapshot.js";
import type { Text } from "../../text/text.js";
import { startOf, windowsOf } from "../../text/utf8.js";
import { operation } from "../operation.js";
import { atLeast, described, label, option, origin, snapshotId, time, word } from "../schemas.js";
import { storeFor } from "../stores.js";
import { nameIn } from "./stored-name.js";

/** A line of the answer takes far more memory than a short line of the file. */
const MAX_LINES = 100_000;
const [LINE_BYTES, ANSWER_BYTES] = [MB, 16 * MB];

export default operation({
  summary: "Show which snapshot, machine and session brought each line of a file.",
  effect: "read",
  faces: ["request", "mcp", "hermes"],
  args: z.strictObject({
    name: described(word(), "The file."),
    match: option(word(), "Only lines with this text, in any case."),
    label: label(),
    snapshot_id: snapshotId(),
    at: time("The file as of this time"),
    from_line: option(atLeast(1), "Start at this line. An answer holds 100,000."),
  }),
  result: z.array(
    z.object({
      line: z.int(),
      text: z.string(),
      snapshot_id: z.string(),
      created_at: z.string(),
      origin: z.nullable(origin()),
      at_or_before: z.optional(z.literal(true)),
    }),
  ),
  words: ["name"],
  examples: [{ name: "MEMORY.md" }, { name: "MEMORY.md", match: "staging port" }],

  async run(args, context) {
    const { progress, warn } = context;
    const store = await storeFor(context, args.label, "read");
    const until = await snapshotFor(store, args, context);
    const authorship = new Authorship();
    const snapshot = await readHistory(store, { progress, until }, (step) => authorship.add(step));
    const name = await nameIn(store, snapshot, args.name);
    const document = textsOf(snapshot.documents).get(name);
    const text = plainText(document);
    const { match, from_line: first = 1 } = args;
    const matches = match ? matcherOf(match) : undefined;
    const lines: (Omit<BlamedLine, "text"> & { text: string })[] = [];
    let bytes = 0;
    for (const line of authorship.linesOf(name, text)) {
      if (line.line < first || (matches && !matches(line.text))) continue;
      if (lines.length === MAX_LINES || bytes >= ANSWER_BYTES) {
        warn("TRUNCATED", `The answer stops after ${lines.length} lines. For more, give from_line ${line.line}.`);
        break;
      }
      if (line.text.size > LINE_BYTES) warn("TRUNCATED", `Line ${line.line} is cut after ${LINE_BYTES / MB} MB.`);
      lines.push({ ...line, text: startOf(line.text, LINE_BYTES) });
      bytes += Math.min(line.text.size, LINE_BYTES);
    }
    if (document?.size && text.size === 0) warn("NO_MATCH", `${quote(name)} is not text.`);
    else if (match && lines.length === 0) {
      warn("NO_MATCH", `No line of ${quote(name)} has that text. search with history looks in every file and version.`);
    }
    return lines;
  },

  print(lines, terminal) {
    const width = String(lines.at(-1)?.line).length;
    const shown = lines.flatMap(({ line, text, snapshot_id, created_at, origin, at_or_before }, index) => {
      const row = `  ${terminal.paint("dim", String(line).padStart(width))}  ${terminal.text(text)}`;
      if (lines[index - 1]?.snapshot_id === snapshot_id) return row;
      const when = `${at_or_before ? "at or before " : ""}${terminal.time(created_at)}`;
      const heading = [terminal.paint("yellow", terminal.id(snapshot_id)), when, terminal.origin(origin ?? undefined)];
      return [heading.join("  ").trimEnd(), row];
    });
    return shown.join("\n") || "No lines.";
  },
});

/** Tells whether a line has this text, in any case. */
function matcherOf(match: string): (line: Text) => boolean {
  const folded = (text: string): string => text.normalize().toLowerCase();
  const wanted = folded(match.trim());
  // Folding makes a text at most three times shorter.
  const overlap = 3 * Buffer.byteLength(wanted);
  return (line) => {
    for (const part of windowsOf(line, LINE_BYTES, overlap)) if (folded(part).includes(wanted)) return true;
    return wanted === "";
  };
}

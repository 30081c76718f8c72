import { isUtf8 } from "node:buffer";
import { readFileSync, statSync } from "node:fs";
import * as z from "zod/mini";
import { expandPath } from "../../config/paths.js";
import { ColonyMemoryError, invalidArguments, onFile } from "../../errors.js";
import { type ImportReport, importFacts } from "../../facts/import.js";
import { checkEnabled, openFacts } from "../../facts/open.js";
import { MAX_INPUT_BYTES, MB } from "../../limits.js";
import { decodeText, isUtf16 } from "../../text/decode.js";
import { operation } from "../operation.js";
import { option } from "../schemas.js";
import { addVectors } from "./finding.js";
import { factsIn } from "./import-lines.js";

export default operation({
  summary: "Take in facts from JSON Lines, all or nothing, from a file or from stdin.",
  effect: "write",
  faces: ["library"],
  args: z.strictObject({ file: option(z.string(), "The file. Default: stdin.", { value: "FILE" }) }),
  result: z.custom<ImportReport>(),
  words: ["file"],
  examples: [{ file: "facts.jsonl" }],

  async run({ file = "-" }, context) {
    checkEnabled(context.settings);
    const input = file === "-" ? context.piped?.() : readInput(expandPath(file));
    if (!input) throw invalidArguments("Name a file, or pipe one in.");
    const utf8 = isUtf8(input) && !isUtf16(input) ? input : Buffer.from(decodeText(input));
    const store = await openFacts(context);
    const report = importFacts(store, () => factsIn(utf8), context.progress);
    await addVectors(store, context);
    return report;
  },
});

function readInput(path: string): Buffer {
  const bytes = onFile("read", path, () => statSync(path).size <= MAX_INPUT_BYTES && readFileSync(path));
  if (bytes) return bytes;
  const problem = `The file passes the limit of ${MAX_INPUT_BYTES / MB} MB.`;
  throw new ColonyMemoryError("INPUT_TOO_LARGE", `${problem} Split it between lines, and import each part.`);
}

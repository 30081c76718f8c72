import * as z from "zod/mini";
import { expandPath } from "../../config/paths.js";
import { ColonyMemoryError, fileError, systemCode } from "../../errors.js";
import { exportFacts } from "../../facts/export.js";
import { openFacts } from "../../facts/open.js";
import { createSynced } from "../../local/private-file.js";
import { operation } from "../operation.js";
import { option } from "../schemas.js";

export default operation({
  summary: "Write facts and their history as JSON Lines, unencrypted, to a new file or to stdout.",
  effect: "write",
  faces: ["library"],
  args: z.strictObject({
    file: option(z.string(), "The new file. Default: stdout.", { value: "FILE" }),
    scope: option(z.string(), "Only this scope."),
    private: option(z.boolean(), "Include private facts."),
  }),
  result: z.object({ exported: z.int(), text: z.optional(z.string()) }),
  words: ["file"],
  examples: [{ file: "facts.jsonl" }],

  async run({ file = "-", scope, private: withPrivate = false }, context) {
    const store = await openFacts(context);
    const exportTo = (use: (pieces: Iterable<string>) => void) => exportFacts(store, { scope }, withPrivate, use);
    if (file !== "-") return { exported: exportTo((pieces) => create(expandPath(file), pieces)) };
    let utf8: Buffer[] = [];
    const exported = exportTo((pieces) => {
      utf8 = Array.from(pieces, (piece) => Buffer.from(piece));
    });
    const whole = Buffer.concat(utf8);
    // As a string, it may take twice the memory.
    return context.caller === "command" ? { exported, bytes: whole } : { exported, text: whole.toString() };
  },

  output: (result) => ("bytes" in result && Buffer.isBuffer(result.bytes) ? { stdout: result.bytes } : undefined),
});

function create(path: string, pieces: Iterable<string>): void {
  try {
    createSynced(path, pieces);
  } catch (error) {
    if (systemCode(error) !== "EEXIST") throw fileError("write", path, error);
    throw new ColonyMemoryError("CONFLICT", `${JSON.stringify(path)} exists. Name a new file, or redirect stdout.`);
  }
}

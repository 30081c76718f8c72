import * as z from "zod/mini";
import { expandPath } from "../../config/paths.js";
import { ColonyMemoryError, fileError, systemCode } from "../../errors.js";
import { openFacts } from "../../facts/open.js";
import { exportFacts } from "../../facts/transfer.js";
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
    const lines = exportFacts(await openFacts(context), { scope }, withPrivate);
    const text = lines.map((line) => `${line}\n`).join("");
    if (file === "-") return { exported: lines.length, text };
    create(expandPath(file), text);
    return { exported: lines.length };
  },

  output: ({ text }) => (text === undefined ? undefined : { stdout: text }),
});

function create(path: string, text: string): void {
  try {
    createSynced(path, text);
  } catch (error) {
    if (systemCode(error) !== "EEXIST") throw fileError("write", path, error);
    throw new ColonyMemoryError("CONFLICT", `${JSON.stringify(path)} exists. Name a new file, or redirect stdout.`);
  }
}

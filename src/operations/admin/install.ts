import * as z from "zod/mini";
import { installByHand } from "../../agents/by-hand.js";
import { RUNTIMES } from "../../agents/sources.js";
import { expandPath } from "../../config/paths.js";
import { invalidArguments } from "../../errors.js";
import { didYouMean } from "../../text/suggest.js";
import { operation } from "../operation.js";
import { option, strings } from "../schemas.js";

export default operation({
  summary: "Put only the plugin or skill in place, for hermes, openclaw, claude-code or codex.",
  effect: "write",
  faces: [],
  args: z.strictObject({
    runtime: option(z.string(), "Which runtime.", { phrase: true }),
    to: option(z.string(), "The folder of plugins or skills, if not the usual one.", { value: "FOLDER" }),
  }),
  result: z.object({
    runtime: z.string(),
    folder: z.string(),
    written: strings(),
    unchanged: strings(),
    next: strings(),
  }),
  words: ["runtime"],
  examples: [{ runtime: "hermes" }, { runtime: "claude-code", to: ".claude/skills" }],

  async run(args, { options }) {
    const name = (args.runtime ?? "").toLowerCase().replaceAll("_", "-");
    const runtime = RUNTIMES.get(name);
    if (!runtime) {
      const known = [...RUNTIMES.keys()];
      throw invalidArguments(`install takes one of ${known.join(", ")}.${name && didYouMean(name, known)}`);
    }
    return { runtime: name, ...installByHand(runtime, args.to && expandPath(args.to), options) };
  },

  print({ folder, written, next }, terminal) {
    const title = `${written.length > 0 ? "Installed" : "Already up to date"} in ${folder}. What is left:`;
    return [title, ...next.map((step, index) => `  ${index + 1}. ${step}`)].map(terminal.line).join("\n");
  },
});

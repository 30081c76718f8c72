import { autoRestore } from "../../actions/auto/restore.js";
import type { Answer } from "../../actions/run.js";
import type { Invocation } from "./define.js";

export function run({ flags, options, contextOptions }: Invocation): Promise<Answer> {
  return autoRestore(options, contextOptions, flags["was-blank"] === true);
}

import { autoRestore } from "../../operations/auto/restore.js";
import type { Answer } from "../../operations/run.js";
import type { Invocation } from "./define.js";

export function run({ flags, options, contextOptions }: Invocation): Promise<Answer> {
  return autoRestore(options, contextOptions, flags["was-blank"] === true);
}

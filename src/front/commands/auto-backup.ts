import { autoBackup } from "../../operations/auto/backup.js";
import { type Answer, envelope } from "../../operations/run.js";
import type { Invocation } from "./define.js";

export function run({ options, contextOptions }: Invocation): Promise<Answer> {
  return envelope(options, contextOptions, (context) => autoBackup(options, context));
}

import { readIdentity } from "../../config/settings.js";
import { rekey } from "../../operations/rekey.js";
import { type Answer, envelope } from "../../operations/run.js";
import type { Invocation } from "./define.js";

export function run({ flags, options, contextOptions }: Invocation): Promise<Answer> {
  const file = flags["new-secret-file"];
  const listed = (flag: string): string[] => [flags[flag]].flat().filter((value) => typeof value === "string");
  return envelope(options, contextOptions, async (context) => {
    const newSecret = typeof file === "string" ? readIdentity(file, "--new-secret-file") : undefined;
    return rekey({ newSecret, add: listed("recipient"), drop: listed("drop-recipient") }, context);
  });
}

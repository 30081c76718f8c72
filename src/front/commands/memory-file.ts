import { expandPath } from "../../config/settings.js";
import { strayWords } from "../cli/action-command.js";
import type { Invocation } from "./define.js";

/** The one file that a command names; none for `-`. */
export function namedFile({ positionals: [word, another] }: Invocation): string | undefined {
  if (another !== undefined) throw strayWords();
  return word === undefined || word === "-" ? undefined : expandPath(word);
}

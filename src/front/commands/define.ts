import type { Options } from "../../config/settings.js";
import type { ContextOptions } from "../../operations/context.js";
import type { Answer } from "../../operations/run.js";

export interface Flag {
  type: "string" | "boolean";
  multiple?: boolean;
  /** What help shows for the value, such as `N`. */
  value?: string;
  description: string;
}

export interface Invocation {
  /** By the flag's name, without its dashes. */
  flags: Record<string, string | boolean | string[] | undefined>;
  positionals: string[];
  /** Both for `answer` and `envelope`. */
  options: Options;
  contextOptions: ContextOptions;
}

/** What the command line offers beside the actions. A request cannot reach these. */
export interface Command {
  summary: string;
  /** What follows the command's name, if it takes words as well as flags. */
  positionals?: string;
  /** The flag that those words stand for. Once it is given, they continue the list before them instead. */
  positionalFlag?: string;
  flags: Record<string, Flag>;
  /** Whole command lines, without the program's name. */
  examples: string[];
  /** An answer is printed like an action's. A number is the exit code of a command that printed for itself. */
  load(): Promise<{ run(invocation: Invocation): Promise<Answer | number> }>;
}

import * as z from "zod/mini";
import { ColonyMemoryError, invalidArguments, quote } from "../../errors.js";
import { GROUPS, loadOperation } from "../../operations/list.js";
import type { Operation } from "../../operations/operation.js";
import { option } from "../../operations/schemas.js";
import { didYouMean } from "../../text/suggest.js";
import { hyphenated, underscored } from "./flags.js";

export const ALIASES = new Map([["list", "list-snapshots"]]);

/** Every operation, and the one command that starts another face. */
export const COMMAND_GROUPS = Object.entries({ ...GROUPS, Serving: { mcp: undefined } }).map(([title, group]) => ({
  title,
  names: Object.keys(group).map(hyphenated),
}));
export const COMMANDS = COMMAND_GROUPS.flatMap(({ names }) => names);

export async function loadCommand(name: string): Promise<Operation> {
  if (name === "mcp") return (await import("../mcp.js")).default;
  const operation = await loadOperation(underscored(name));
  if (operation) return name === "restore" ? withList(operation) : operation;
  if (name.trimStart().startsWith("{")) throw invalidArguments("A JSON request goes to stdin, not in an argument.");
  const nearest = hyphenated(didYouMean(name, COMMANDS.map(underscored)));
  throw new ColonyMemoryError("UNKNOWN_ACTION", `There is no command ${quote(name)}.${nearest} --help lists them.`);
}

/** The Python plugin's `restore --list`. Its answer is not a restore's, so it is no argument of that operation. */
function withList(restore: Operation): Operation {
  return {
    ...restore,
    args: z.extend(restore.args, { list: option(z.boolean(), "List the label's snapshots instead.") }),
  };
}

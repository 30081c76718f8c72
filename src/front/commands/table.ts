import { ACTIONS, allActions } from "../../operations/table.js";
import { actionCommand } from "../cli/action-command.js";
import { hyphenated } from "../cli/flags.js";
import type { Command } from "./define.js";
import { FACT_COMMANDS } from "./fact-table.js";
import { logCommand, withList } from "./history.js";
import { RUNTIME_COMMANDS } from "./runtime-table.js";
import { SECRET_COMMANDS } from "./secret-table.js";

/** The commands that are not actions. */
const COMMANDS: Record<string, Command> = { ...RUNTIME_COMMANDS, ...SECRET_COMMANDS, ...FACT_COMMANDS };

export const ALIASES = new Map([["list", "list-snapshots"]]);

/** Every command by its hyphenated name. Each is built on demand, since a process runs one. */
export function allCommands(): Map<string, () => Command> {
  const commands = new Map<string, () => Command>();
  for (const [name, action] of allActions()) commands.set(hyphenated(name), () => actionCommand(name, action));
  commands.set("restore", () => withList(actionCommand("restore", ACTIONS.restore)));
  commands.set("log", logCommand);
  for (const [name, command] of Object.entries(COMMANDS)) commands.set(hyphenated(name), () => command);
  return commands;
}

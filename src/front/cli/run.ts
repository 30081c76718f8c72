import { ColonyMemoryError, quote } from "../../errors.js";
import { invalidArguments } from "../../operations/arguments.js";
import { type Answer, failure } from "../../operations/run.js";
import { didYouMean } from "../../text/suggest.js";
import { VERSION } from "../../version.js";
import type { Command } from "../commands/define.js";
import { ALIASES, allCommands } from "../commands/table.js";
import { serveStdin } from "../stdin.js";
import { STDOUT, stdinIsTerminal, writeAll } from "../stdio.js";
import { strayWords } from "./action-command.js";
import { type Flags, firstPositional, hyphenated, parseFlags, underscored } from "./flags.js";
import { GLOBAL_FLAGS, namingFlags, optionsWith } from "./global-flags.js";
import { commandHelp, generalHelp } from "./help.js";
import { printAnswer } from "./print.js";
import { ProgressLine } from "./progress.js";

/** What differs between the names that the executable goes by. */
export interface Program {
  name: string;
  /** The flags that those given imply. */
  defaults?(command: string, given: Flags): Flags;
  abbreviated?: string[];
  /** Whether or not the output is a terminal. */
  indentedJson?: boolean;
}

/** Returns the exit code. */
export async function runCommandLine(words: string[], program: Program = { name: "colony-memory" }): Promise<number> {
  const progress = new ProgressLine();
  let view = { command: "", flags: { json: words.includes("--json") } as Flags };
  let outcome: Answer | number;
  try {
    const { name, rest } = splitCommand(words);
    if (name === undefined) return await runWithoutCommand(rest, program);
    const command = findCommand(name);
    const known = { ...GLOBAL_FLAGS, ...command.flags };
    const parsed = parseFlags(rest, { ...command, flags: known, abbreviated: program.abbreviated });
    const flags = { ...program.defaults?.(name, parsed.flags), ...parsed.flags };
    view = { command: name, flags };
    if (flags.help) return show(commandHelp(program.name, name, command));
    if (flags.version) return show(`${program.name} ${VERSION}\n`);
    if (parsed.positionals.length > 0 && !command.positionals) throw strayWords();
    // A command's own flag takes the place of a global one of that name.
    const globals = Object.fromEntries(Object.entries(flags).filter(([flag]) => !Object.hasOwn(command.flags, flag)));
    if (globals.format === "json") throw invalidArguments("--format is the storage format. For JSON, use --json.");
    outcome = await (await command.load()).run({
      flags,
      positionals: parsed.positionals,
      options: optionsWith(globals),
      contextOptions: { origin: "command", acceptRollback: flags["accept-rollback"] === true, progress: progress.show },
    });
  } catch (error) {
    outcome = failure(error);
  } finally {
    progress.clear();
  }
  if (typeof outcome === "number") return outcome;
  if (outcome.status === "error") outcome.error.message = namingFlags(outcome.error.message, view.flags);
  return printAnswer(outcome, { ...view, indentedJson: program.indentedJson });
}

function splitCommand(words: string[]): { name: string | undefined; rest: string[] } {
  const place = firstPositional(words, GLOBAL_FLAGS);
  if (place === -1) return { name: undefined, rest: words };
  const [name, rest] = [hyphenated(words[place] ?? ""), words.toSpliced(place, 1)];
  if (name === "help" || name === "version") return splitCommand([...rest, `--${name}`]);
  return { name: ALIASES.get(name) ?? name, rest };
}

function findCommand(name: string): Command {
  const commands = allCommands();
  const command = commands.get(name);
  if (command) return command();
  if (name.trimStart().startsWith("{")) throw invalidArguments("A JSON request goes to stdin, not in an argument.");
  const nearest = hyphenated(didYouMean(name, [...commands.keys()].map(underscored)));
  throw new ColonyMemoryError("UNKNOWN_ACTION", `There is no command ${quote(name)}.${nearest} --help lists them.`);
}

/** With settings alone, the request is on stdin as ever. */
async function runWithoutCommand(words: string[], program: Program): Promise<number> {
  const { flags } = parseFlags(words, { flags: GLOBAL_FLAGS });
  if (flags.version) return show(`${program.name} ${VERSION}\n`);
  if (flags.help || (await stdinIsTerminal())) return show(generalHelp(program.name));
  if (flags["accept-rollback"]) throw invalidArguments("--accept-rollback needs a command, such as restore.");
  return serveStdin(optionsWith(flags));
}

function show(text: string): number {
  writeAll(STDOUT, text);
  return 0;
}

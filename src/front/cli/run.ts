import { failure, invalidArguments } from "../../errors.js";
import { perform } from "../../operations/run.js";
import { VERSION } from "../../version.js";
import { serveStdin } from "../stdin.js";
import { isTerminal, readStdin, STDOUT, stdinIsTerminal, writeAll } from "../stdio.js";
import { argumentsFrom, grammarOf } from "./arguments.js";
import { ALIASES, COMMANDS, loadCommand } from "./commands.js";
import { type Flags, firstPositional, hyphenated, parseFlags, underscored } from "./flags.js";
import { GLOBAL_FLAGS, optionsWith, settingNames } from "./global-flags.js";
import { commandHelp, generalHelp } from "./help.js";
import { printAnswer, type View } from "./print.js";
import { withProgress } from "./progress.js";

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
  const view: View = { json: words.includes("--json"), indentedJson: program.indentedJson };
  try {
    const { name, rest } = splitCommand(words);
    return await (name === undefined ? runWithoutCommand(rest, program) : runCommand(name, rest, program));
  } catch (error) {
    return printAnswer(failure(error), view);
  }
}

async function runCommand(name: string, words: string[], program: Program): Promise<number> {
  const operation = await loadCommand(name);
  const grammar = grammarOf(operation);
  const known = { ...GLOBAL_FLAGS, ...grammar.flags };
  const parsed = parseFlags(words, { ...grammar, flags: known, abbreviated: program.abbreviated });
  const flags = { ...program.defaults?.(name, parsed.flags), ...parsed.flags };
  if (flags.help) return show(commandHelp(program.name, name, operation));
  if (flags.version) return show(`${program.name} ${VERSION}\n`);
  // A command's own flag takes the place of a global one of that name.
  const globals = Object.fromEntries(Object.entries(flags).filter(([flag]) => !Object.hasOwn(grammar.flags, flag)));
  if (globals.format === "json") throw invalidArguments("--format is the storage format. For JSON, use --json.");

  const { list, ...given } = argumentsFrom({ ...parsed, flags }, grammar);
  // Without a label, list-snapshots lists them all. An empty one means the default label.
  const [chosen, args] = list
    ? [await loadCommand("list-snapshots"), { label: given.label ?? "" }]
    : [operation, given];
  const reply = await withProgress((progress) =>
    perform(underscored(name), chosen, args, optionsWith(globals), {
      caller: "command",
      acceptRollback: flags["accept-rollback"] === true,
      progress,
      onTerminal: isTerminal(STDOUT),
      printsUndecoded: !isTerminal(STDOUT) && !program.indentedJson,
      piped: stdinIsTerminal() ? undefined : readStdin,
      settingNames: settingNames(globals),
    }),
  );
  return printAnswer(reply, { json: flags.json === true, indentedJson: program.indentedJson, operation: chosen, args });
}

function splitCommand(words: string[]): { name: string | undefined; rest: string[] } {
  const place = firstPositional(words, GLOBAL_FLAGS);
  if (place === -1) return { name: undefined, rest: words };
  const [name, rest] = [hyphenated(words[place] ?? ""), words.toSpliced(place, 1)];
  if (name === "help" || name === "version") return splitCommand([...rest, `--${name}`]);
  const command = ALIASES.get(name) ?? name;
  // After an unknown flag, the word is more likely its value, which may be a key.
  if (!COMMANDS.includes(command)) parseFlags(words.slice(0, place), { flags: GLOBAL_FLAGS, words: [] });
  return { name: command, rest };
}

/** With settings alone, the request is on stdin as ever. */
async function runWithoutCommand(words: string[], program: Program): Promise<number> {
  const { flags } = parseFlags(words, { flags: GLOBAL_FLAGS, words: [] });
  if (flags.version) return show(`${program.name} ${VERSION}\n`);
  if (flags.help || stdinIsTerminal()) return show(await generalHelp(program.name));
  if (flags["accept-rollback"]) throw invalidArguments("--accept-rollback needs a command, such as restore.");
  return serveStdin(optionsWith(flags));
}

function show(text: string): number {
  writeAll(STDOUT, text);
  return 0;
}

import type { JsonObject } from "../../format/json.js";
import type { Operation } from "../../operations/operation.js";
import { VERSION } from "../../version.js";
import { grammarOf } from "./arguments.js";
import { ALIASES, COMMAND_GROUPS, loadCommand } from "./commands.js";
import { type Flag, hyphenated } from "./flags.js";
import { GLOBAL_FLAGS } from "./global-flags.js";

function columns(rows: [string, string][]): string {
  const width = Math.max(...rows.map(([left]) => left.length)) + 2;
  return rows.map(([left, right]) => `  ${left.padEnd(width)}${right}`.trimEnd()).join("\n");
}

function flagList(flags: Record<string, Flag>): string {
  return columns(
    Object.entries(flags).map(([name, { type, multiple, value = "VALUE", onByDefault, description }]) => {
      if (type === "string") return [`--${name} ${value}${multiple ? "…" : ""}`, description];
      return [onByDefault ? `--${name}, --no-${name}` : `--${name}`, description];
    }),
  );
}

async function commandRow(name: string): Promise<[string, string]> {
  const aliases = [...ALIASES].filter(([, target]) => target === name).map(([alias]) => alias);
  return [[name, ...aliases].join(", "), (await loadCommand(name)).summary];
}

export async function generalHelp(program: string): Promise<string> {
  const groups = COMMAND_GROUPS.map(
    async ({ title, names }) => `${title}:\n${columns(await Promise.all(names.map(commandRow)))}`,
  );
  return `${program} ${VERSION}: versioned, verified backups of an agent's memory

Usage:
  ${program} COMMAND [flags]
  ${program} COMMAND --help
  colony-memory < request.json      (one JSON action in, one JSON answer out)

${(await Promise.all(groups)).join("\n\n")}

Flags of every command:
${flagList(GLOBAL_FLAGS)}

Examples:
  ${program} init
  ${program} log --since tuesday
  ${program} restore --at yesterday --to ./recovered
`;
}

export function commandHelp(program: string, name: string, operation: Operation): string {
  const { flags, words } = grammarOf(operation);
  const usage = words.map((flag) => (flags[flag]?.multiple ? ` ${flags[flag].value}…` : ` ${flag.toUpperCase()}`));
  const examples = operation.examples.map((example) => `  ${program} ${exampleLine(name, example, words[0])}`);
  const sections = [
    operation.summary,
    `Usage: ${program} ${name} [flags]${usage.join("")}`,
    Object.keys(flags).length > 0 && `Flags:\n${flagList(flags)}`,
    `Examples:\n${examples.join("\n")}`,
    `${program} --help lists the flags of every command, such as --vault and --json.`,
  ];
  return `${sections.filter(Boolean).join("\n\n")}\n`;
}

function exampleLine(name: string, example: JsonObject, bare: string | undefined): string {
  const word = (value: unknown): string => {
    const text = typeof value === "string" ? value : JSON.stringify(value);
    return /^[\w./:~-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
  };
  const flags = Object.entries(example).flatMap(([argument, value], place) => {
    const flag = hyphenated(argument);
    if (typeof value === "boolean") return `--${value ? "" : "no-"}${flag}`;
    return [value].flat().map((item) => (place === 0 && flag === bare ? word(item) : `--${flag} ${word(item)}`));
  });
  return [name, ...flags].join(" ");
}

import { VERSION } from "../../version.js";
import type { Command, Flag } from "../commands/define.js";
import { ALIASES, allCommands } from "../commands/table.js";
import { GLOBAL_FLAGS } from "./global-flags.js";

function columns(rows: [string, string][]): string {
  const width = Math.max(...rows.map(([left]) => left.length)) + 2;
  return rows.map(([left, right]) => `  ${left.padEnd(width)}${right}`.trimEnd()).join("\n");
}

function flagList(flags: Record<string, Flag>): string {
  return columns(
    Object.entries(flags).map(([name, { type, multiple, value = "VALUE", description }]) => {
      if (type === "string") return [`--${name} ${value}${multiple ? "…" : ""}`, description];
      return [/default: true/i.test(description) ? `--${name}, --no-${name}` : `--${name}`, description];
    }),
  );
}

export function generalHelp(program: string): string {
  const commands = [...allCommands()].map(([name, command]): [string, string] => {
    const aliases = [...ALIASES].filter(([, target]) => target === name).map(([alias]) => alias);
    return [[name, ...aliases].join(", "), command().summary];
  });
  return `${program} ${VERSION}: versioned, verified backups of an agent's memory

Usage:
  ${program} COMMAND [flags]
  ${program} COMMAND --help
  colony-memory < request.json      (one JSON action in, one JSON answer out)

Commands (list-snapshots and list_snapshots are the same, and so on):
${columns(commands)}

Flags of every command:
${flagList(GLOBAL_FLAGS)}

Examples:
  ${program} backup --from ~/.hermes/memories --vault local
  ${program} log --vault local
  ${program} restore --at yesterday --to ./recovered --vault local
`;
}

export function commandHelp(program: string, name: string, command: Command): string {
  const { summary, positionals, flags, examples } = command;
  const sections = [
    summary,
    `Usage: ${program} ${name} [flags]${positionals ? ` ${positionals}` : ""}`,
    Object.keys(flags).length > 0 && `Flags:\n${flagList(flags)}`,
    examples.length > 0 && `Examples:\n${examples.map((line) => `  ${program} ${line}`).join("\n")}`,
    `${program} --help lists the flags of every command, such as --vault and --json.`,
  ];
  return `${sections.filter(Boolean).join("\n\n")}\n`;
}

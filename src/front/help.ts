import { allActions } from "../actions/table.js";
import { VERSION } from "../version.js";

export function helpText(): string {
  const actions = allActions().map(([name, { summary }]) => `  ${name.padEnd(20)}${summary}`);
  return `colony-memory ${VERSION}: versioned, verified backups of an agent's memory

Usage: write one JSON action to stdin, and read one JSON answer.

  printf '%s' '{"action":"status"}' | COLONY_MEMORY_VAULT=local colony-memory

Actions:
${actions.join("\n")}
`;
}

import manifest from "../package.json" with { type: "json" };
import { VARIABLES } from "../src/config/settings.js";
import { jsonSchemaOf } from "../src/operations/json-schema.js";
import { ACTIONS, type ActionName } from "../src/operations/table.js";

/** The old plugin's six, then search and facts. */
const TOOLS: ActionName[] = [
  "restore",
  "backup",
  "list_snapshots",
  "latest",
  "status",
  "prune",
  "search",
  "memory_write",
  "memory_recall",
];
const HOOKS = ["on_session_start", "on_session_reset", "on_session_end", "on_session_finalize"];
/** Read by the plugin, not by the executable. */
const OWN_VARIABLES = ["COLONY_MEMORY_BIN", "COLONY_MEMORY_AUTO_BACKUP", "COLONY_MEMORY_AUTO_RESTORE"];

const toolName = (action: ActionName): string => `colony_memory_${action.replace(/^memory_/, "")}`;
const yamlList = (name: string, items: string[]): string => `${name}:${items.map((item) => `\n  - ${item}`).join("")}`;

export function hermesFiles(): Record<string, string> {
  const schemas = TOOLS.map((action) => [
    action,
    { name: toolName(action), description: ACTIONS[action].summary, parameters: jsonSchemaOf(ACTIONS[action].args()) },
  ]);
  const variables = Object.values(VARIABLES).flatMap(({ names }) => names.filter((name) => name.startsWith("COLONY_")));
  const plugin = [
    "# Written by `npm run generate`.",
    "name: colony_memory",
    `version: ${JSON.stringify(manifest.version)}`,
    `description: ${JSON.stringify(manifest.description)}`,
    "kind: standalone",
    yamlList("optional_env", [...OWN_VARIABLES, ...variables]),
    yamlList("provides_tools", TOOLS.map(toolName)),
    yamlList("provides_hooks", HOOKS),
  ];
  return {
    "hermes/tools.json": `${JSON.stringify(Object.fromEntries(schemas), null, 2)}\n`,
    "hermes/plugin.yaml": `${plugin.join("\n")}\n`,
  };
}

import manifest from "../package.json" with { type: "json" };
import { VARIABLES } from "../src/config/variables.js";
import { argumentsOf } from "../src/operations/arguments.js";
import { jsonSchemaOf } from "../src/operations/json-schema.js";
import { loadOperations } from "../src/operations/list.js";

const TOOLS = [...(await loadOperations("hermes"))];
const HOOKS = [
  "on_session_start",
  "on_session_reset",
  "on_session_end",
  "on_session_finalize",
  "pre_llm_call",
  "transform_llm_output",
];
/** Read by the plugin, not by the executable. */
const OWN_VARIABLES = ["COLONY_MEMORY_BIN", "COLONY_MEMORY_AUTO_BACKUP", "COLONY_MEMORY_AUTO_RESTORE"];

const toolName = (action: string): string => `colony_memory_${action.replace(/^memory_/, "")}`;
const yamlList = (name: string, items: string[]): string => `${name}:${items.map((item) => `\n  - ${item}`).join("")}`;

export function hermesFiles(): Record<string, string> {
  const schemas = TOOLS.map(([action, operation]) => [
    action,
    {
      name: toolName(action),
      description: operation.summary,
      parameters: jsonSchemaOf(argumentsOf(operation, "request")),
    },
  ]);
  const variables = Object.values(VARIABLES).flatMap(({ names }) => names.filter((name) => name.startsWith("COLONY_")));
  const plugin = [
    "# Written by `npm run generate`.",
    "name: colony_memory",
    `version: ${JSON.stringify(manifest.version)}`,
    `description: ${JSON.stringify(manifest.description)}`,
    "kind: standalone",
    yamlList("optional_env", [...OWN_VARIABLES, ...variables]),
    yamlList(
      "provides_tools",
      TOOLS.map(([action]) => toolName(action)),
    ),
    yamlList("provides_hooks", HOOKS),
  ];
  return {
    "hermes/tools.json": `${JSON.stringify(Object.fromEntries(schemas), null, 2)}\n`,
    "hermes/plugin.yaml": `${plugin.join("\n")}\n`,
  };
}

import type { CallToolResult, Tool } from "@modelcontextprotocol/sdk/types.js";
import type { Options } from "../../config/settings.js";
import type { JsonObject } from "../../format/json.js";
import { invalidArguments } from "../../operations/arguments.js";
import { jsonSchemaOf } from "../../operations/json-schema.js";
import { type Answer, answerTo, failure } from "../../operations/run.js";
import { type ActionName, allActions } from "../../operations/table.js";

/** Every tool costs context in every conversation, and a model picks worse from many. */
const USUAL: ActionName[] = [
  "backup",
  "restore",
  "list_snapshots",
  "diff",
  "search",
  "memory_write",
  "memory_recall",
  "memory_forget",
];
const PATH_ARGUMENTS = ["from", "to"];

export function toolsFor(all: boolean): Tool[] {
  return allActions()
    .filter(([name]) => all || USUAL.includes(name))
    .map(([name, { summary, effect, args }]) => ({
      name,
      description: summary,
      inputSchema: { ...jsonSchemaOf(args()), type: "object" },
      annotations: { readOnlyHint: effect === "read", destructiveHint: effect === "destroy" },
    }));
}

/** The text is the envelope that stdin would get, so a model sees warnings and error codes. */
export async function callTool(name: string, args: JsonObject, options: Options): Promise<CallToolResult> {
  const reply = refusalOf(args, options) ?? (await answerTo(name, args, options));
  return { content: [{ type: "text", text: JSON.stringify(reply) }], isError: reply.status === "error" };
}

/** A client may give its model no other way to the disk, so there a path needs a boundary. */
function refusalOf(args: JsonObject, { memoryDir }: Options): Answer | undefined {
  const path = memoryDir ? undefined : PATH_ARGUMENTS.find((name) => args[name] !== undefined && args[name] !== null);
  if (!path) return undefined;
  return failure(invalidArguments(`${path} needs COLONY_MEMORY_DIR in the server's settings. Use documents instead.`));
}

import type { CallToolResult, Tool } from "@modelcontextprotocol/sdk/types.js";
import type { Options } from "../../config/options.js";
import type { JsonObject } from "../../format/json.js";
import { argumentsOf } from "../../operations/arguments.js";
import { jsonSchemaOf } from "../../operations/json-schema.js";
import { loadOperations } from "../../operations/list.js";
import type { Operation } from "../../operations/operation.js";
import { perform } from "../../operations/run.js";

/** Not all by default: every tool costs context in every conversation, and a model picks worse from many. */
export async function offered({ all = false, facts = true }): Promise<Map<string, Operation>> {
  const operations = await loadOperations(all ? "request" : "mcp");
  return new Map([...operations].filter(([name]) => facts || !name.startsWith("memory_")));
}

export function toolOf(name: string, operation: Operation): Tool {
  const { summary, effect } = operation;
  return {
    name,
    description: summary,
    inputSchema: { ...jsonSchemaOf(argumentsOf(operation, "tool")), type: "object" },
    annotations: { readOnlyHint: effect === "read", destructiveHint: effect === "destroy" },
  };
}

/** The text is the envelope that stdin would get, so a model sees warnings and error codes. */
export async function callTool(
  name: string,
  operation: Operation,
  args: JsonObject,
  options: Options,
): Promise<CallToolResult> {
  const reply = await perform(name, operation, args, options, { caller: "tool" });
  return { content: [{ type: "text", text: JSON.stringify(reply) }], isError: reply.status === "error" };
}

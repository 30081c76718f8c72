import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import {
  CallToolRequestSchema,
  type CallToolResult,
  ErrorCode,
  ListToolsRequestSchema,
  McpError,
  type Tool,
} from "@modelcontextprotocol/sdk/types.js";
import * as z from "zod/mini";
import type { Options } from "../config/options.js";
import { settingPath } from "../config/paths.js";
import { bestEffort, quote } from "../errors.js";
import { freeModels } from "../facts/vector/loaded.js";
import type { JsonObject } from "../format/json.js";
import { argumentsOf } from "../operations/arguments.js";
import { jsonSchemaOf } from "../operations/json-schema.js";
import { loadOperations } from "../operations/list.js";
import { type Operation, operation } from "../operations/operation.js";
import { perform } from "../operations/run.js";
import { option } from "../operations/schemas.js";
import { VERSION } from "../version.js";
import { StdioTransport, toolResult } from "./mcp-transport.js";
import { STDERR, writeAll } from "./stdio.js";

export default operation({
  summary: "Serve the actions as MCP tools, over stdio.",
  effect: "destroy",
  faces: [],
  args: z.strictObject({ all: option(z.boolean(), "Show every action, rather than those that a model needs most.") }),
  result: z.void(),
  examples: [{}],
  async run({ all }, context) {
    // A wrong setting is left for each call to report, where the model sees it.
    const facts = bestEffort(() => context.settings.facts.mode) !== "off";
    const { options } = context;
    // Only `init` saves sources, so nobody who relies on whole answers gets short ones.
    await serve(await offered({ all, facts }), { ...options, brief: options.brief ?? options.sources !== undefined });
  },
  output: () => ({ stdout: "" }),
});

/** Serves until stdin ends. The command line's right to lower trust is not passed on: a model writes these calls. */
async function serve(operations: Map<string, Operation>, options: Options): Promise<void> {
  const tools = [...operations].map(([name, offer]) => toolOf(name, offer));
  const server = new Server(
    { name: "colony-memory", version: VERSION },
    { capabilities: { tools: {} }, instructions: instructions(options) },
  );
  server.setRequestHandler(ListToolsRequestSchema, () => ({ tools }));
  server.setRequestHandler(CallToolRequestSchema, ({ params: { name, arguments: args = {} } }) => {
    const called = operations.get(name);
    if (called) return callTool(name, called, args, options);
    throw new McpError(ErrorCode.InvalidParams, `There is no tool ${quote(name)}. \`mcp --all\` shows every action.`);
  });
  // The error's own message may quote a document.
  server.onerror = ({ name }) => writeAll(STDERR, `colony-memory: a message could not be handled (${name}).\n`);
  await server.connect(new StdioTransport());
  // Node runs out of work only once stdin has ended and every call is answered.
  await new Promise((resolve) => process.once("beforeExit", resolve));
  await freeModels();
}

function instructions({ memoryDir }: Options): string {
  // A wrong setting is for each call to report.
  const folder = memoryDir && (bestEffort(() => settingPath("memoryDir", memoryDir)) ?? memoryDir);
  const paths = folder
    ? `Paths must lie within ${JSON.stringify(folder)}, the memory folder.`
    : "Paths are switched off; pass documents.";
  return `Versioned backups of your memory, and facts to recall. A backup replaces the whole memory unless merge is true. ${paths} Tell the user of any warnings.`;
}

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
  return toolResult(await perform(name, operation, args, options, { caller: "tool", printsUndecoded: true }));
}

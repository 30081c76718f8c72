// MCP over stdio. The SDK's own transport copies all that has come of a message again with each chunk, and holds
// a message and its answer as single strings, which a whole memory does not fit.

import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import {
  type CallToolResult,
  ErrorCode,
  isJSONRPCRequest,
  type JSONRPCMessage,
  JSONRPCMessageSchema,
} from "@modelcontextprotocol/sdk/types.js";
import { type Answer, asColonyMemoryError, type ColonyMemoryError, failure } from "../errors.js";
import { outlineOf, SMALL_JSON_BYTES } from "../format/json-texts.js";
import { release } from "../release.js";
import { LINE_FEED } from "../text/lines.js";
import { checkRequestSize } from "./decode-request.js";
import { InputBuffer } from "./input-buffer.js";
import { printJsonLine, QuotedJson } from "./json-line.js";
import { TopLevel } from "./top-level.js";

/** A message past a limit. It is only skimmed for its id, which may come last. */
interface Refused {
  error: ColonyMemoryError;
  message: TopLevel;
}

/** The SDK passes `reply` on untouched, and `send` prints it as the result's text. */
export function toolResult(reply: Answer): CallToolResult {
  return { content: [], isError: reply.status === "error", reply };
}

export class StdioTransport implements Transport {
  onmessage?: (message: JSONRPCMessage) => void;
  onerror?: (error: Error) => void;
  onclose?: () => void;
  #line = new InputBuffer();
  #refused: Refused | undefined;

  async start(): Promise<void> {
    process.stdin.on("data", (chunk: Buffer) => this.#take(chunk)).on("error", (error) => this.onerror?.(error));
  }

  async send(message: JSONRPCMessage): Promise<void> {
    if (!("result" in message && message.result.reply)) return printJsonLine(message, 0);
    const { reply, ...result } = message.result;
    const content = [{ type: "text", text: new QuotedJson(reply, 3) }];
    printJsonLine({ ...message, result: { ...result, content } }, 4);
  }

  async close(): Promise<void> {
    process.stdin.destroy();
    this.onclose?.();
  }

  #take(chunk: Buffer): void {
    for (let start = 0; start < chunk.length; ) {
      const end = chunk.indexOf(LINE_FEED, start) + 1 || chunk.length;
      const piece = chunk.subarray(start, end);
      if (!this.#refused) this.#refuseUnless(() => this.#line.append(piece));
      this.#refused?.message.append(piece);
      if (chunk[end - 1] === LINE_FEED) this.#endLine();
      start = end;
    }
  }

  #refuseUnless(passes: () => void): void {
    try {
      passes();
    } catch (error) {
      this.#refused = { error: asColonyMemoryError(error), message: new TopLevel() };
      this.#refused.message.append(this.#line.bytes);
      release(this.#line.bytes);
      this.#line = new InputBuffer();
    }
  }

  #endLine(): void {
    const line = this.#line.bytes;
    if (line.length > SMALL_JSON_BYTES) this.#refuseUnless(() => checkRequestSize(line));
    const refused = this.#refused;
    this.#line = new InputBuffer();
    this.#refused = undefined;
    if (refused) this.#answer(refused).catch((error: Error) => this.onerror?.(error));
    else this.#deliver(line);
  }

  async #answer({ error, message: { members: request } }: Refused): Promise<void> {
    if (!isJSONRPCRequest(request)) throw error;
    const { jsonrpc, id, method } = request;
    if (method === "tools/call") return this.send({ jsonrpc, id, result: toolResult(failure(error)) });
    return this.send({ jsonrpc, id, error: { code: ErrorCode.InvalidRequest, message: error.message } });
  }

  #deliver(line: Buffer): void {
    try {
      const outline = outlineOf(line, ["params", "arguments", "documents"]);
      release(line);
      this.onmessage?.(JSONRPCMessageSchema.parse(outline.fill(JSON.parse(outline.json))));
    } catch (error) {
      this.onerror?.(error as Error);
    }
  }
}

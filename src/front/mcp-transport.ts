// MCP over stdio. The SDK's own transport copies all that has come of a message again with each chunk, and holds
// a message and its answer as single strings, which a whole memory does not fit.
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import { type CallToolResult, type JSONRPCMessage, JSONRPCMessageSchema } from "@modelcontextprotocol/sdk/types.js";
import type { Answer } from "../errors.js";
import { outlineOf } from "../format/json-texts.js";
import { release } from "../release.js";
import { InputBuffer } from "./input-buffer.js";
import { printJsonLine, QuotedJson } from "./json-line.js";

const LINE_FEED = 0x0a;

/** The SDK passes `reply` on untouched, and `send` prints it as the result's text. */
export function toolResult(reply: Answer): CallToolResult {
  return { content: [], isError: reply.status === "error", reply };
}

export class StdioTransport implements Transport {
  onmessage?: (message: JSONRPCMessage) => void;
  onerror?: (error: Error) => void;
  onclose?: () => void;
  #line = new InputBuffer();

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
      try {
        this.#line.append(chunk.subarray(start, end));
      } catch (error) {
        this.onerror?.(error as Error);
        return void this.close();
      }
      if (chunk[end - 1] === LINE_FEED) this.#deliver();
      start = end;
    }
  }

  #deliver(): void {
    const line = this.#line.bytes;
    this.#line = new InputBuffer();
    try {
      const outline = outlineOf(line, ["params", "arguments", "documents"]);
      release(line);
      this.onmessage?.(JSONRPCMessageSchema.parse(outline.fill(JSON.parse(outline.json))));
    } catch (error) {
      this.onerror?.(error as Error);
    }
  }
}

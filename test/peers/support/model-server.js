import { createServer } from "node:http";

const REPLY = "Done.";

/** Stands in for a model on loopback, in the three streaming protocols that the hosts speak. */
export class ModelServer {
  /** The body of each request for a completion. */
  requests = [];
  /** `{name, input}`: made once, in answer to the first request that offers this tool. */
  toolCall;

  static async start() {
    const model = new ModelServer();
    model.server = createServer((request, response) => model.#answer(request, response));
    await new Promise((resolve) => model.server.listen(0, "127.0.0.1", resolve));
    model.base = `http://127.0.0.1:${model.server.address().port}`;
    return model;
  }

  stop() {
    this.server.closeAllConnections();
    this.server.close();
  }

  async #answer(request, response) {
    const body = Buffer.concat(await request.toArray()).toString();
    const protocol = PROTOCOLS[new URL(request.url, this.base).pathname];
    if (!protocol || request.method !== "POST") return response.writeHead(404).end("{}");
    this.requests.push(body);
    const offered = JSON.parse(body).tools?.some((tool) => (tool.function ?? tool).name === this.toolCall?.name);
    const call = offered ? this.toolCall : undefined;
    if (call) this.toolCall = undefined;
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const event of protocol(call)) {
      response.write(`${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`);
    }
    response.end(protocol === chatCompletions ? "data: [DONE]\n\n" : "");
  }
}

function messages(call) {
  const usage = { input_tokens: 1, output_tokens: 1 };
  const block = call ? { type: "tool_use", id: "toolu_1", name: call.name, input: {} } : { type: "text", text: "" };
  const delta = call
    ? { type: "input_json_delta", partial_json: JSON.stringify(call.input) }
    : { type: "text_delta", text: REPLY };
  return [
    { type: "message_start", message: { id: "msg_1", type: "message", role: "assistant", content: [], usage } },
    { type: "content_block_start", index: 0, content_block: block },
    { type: "content_block_delta", index: 0, delta },
    { type: "content_block_stop", index: 0 },
    { type: "message_delta", delta: { stop_reason: call ? "tool_use" : "end_turn" }, usage },
    { type: "message_stop" },
  ];
}

function responses(call) {
  const item = call
    ? { type: "function_call", call_id: "call_1", name: call.name, arguments: JSON.stringify(call.input) }
    : { type: "message", role: "assistant", id: "msg_1", content: [{ type: "output_text", text: REPLY }] };
  const usage = { input_tokens: 1, output_tokens: 1, total_tokens: 2 };
  return [
    { type: "response.created", response: { id: "resp_1" } },
    { type: "response.output_item.done", item },
    { type: "response.completed", response: { id: "resp_1", usage } },
  ];
}

function chatCompletions(call) {
  const chunk = (delta, finish_reason) => ({
    id: "chat_1",
    object: "chat.completion.chunk",
    model: "stand-in",
    choices: [{ index: 0, delta, finish_reason }],
  });
  if (!call) return [chunk({ role: "assistant", content: REPLY }, null), chunk({}, "stop")];
  const called = { name: call.name, arguments: JSON.stringify(call.input) };
  const tool_calls = [{ index: 0, id: "call_1", type: "function", function: called }];
  return [chunk({ role: "assistant", tool_calls }, null), chunk({}, "tool_calls")];
}

const PROTOCOLS = { "/v1/messages": messages, "/v1/responses": responses, "/v1/chat/completions": chatCompletions };

import { type Answer, answer, failure } from "../actions/run.js";
import { type Options, optionsFromEnvironment } from "../config.js";
import { decodeRequest } from "./decode-request.js";
import { readStdin, STDOUT, writeAll } from "./stdio.js";

/** One JSON action in, one line of JSON out. Returns the exit code. */
export async function serveStdin(options: Options = optionsFromEnvironment()): Promise<number> {
  let reply: Answer;
  try {
    reply = await answer(decodeRequest(readStdin()), options);
  } catch (error) {
    reply = failure(error);
  }
  writeAll(STDOUT, `${JSON.stringify(reply)}\n`);
  return reply.status === "ok" ? 0 : 1;
}

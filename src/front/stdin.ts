import { optionsFromEnvironment } from "../config/layers.js";
import type { Options } from "../config/options.js";
import { type Answer, failure } from "../errors.js";
import { answer } from "../operations/run.js";
import { decodeRequest } from "./decode-request.js";
import { printJsonLine } from "./json-line.js";
import { readStdin } from "./stdio.js";

/** One JSON action in, one line of JSON out. Returns the exit code. */
export async function serveStdin(options?: Options): Promise<number> {
  let reply: Answer;
  try {
    const request = decodeRequest(readStdin(), ["documents"]);
    reply = await answer(request, options ?? optionsFromEnvironment(), { printsUndecoded: true });
  } catch (error) {
    reply = failure(error);
  }
  printJsonLine(reply, 3);
  return Number(reply.status === "error");
}

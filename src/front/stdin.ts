import { type Options, optionsFromEnvironment } from "../config/settings.js";
import { type Answer, asColonyMemoryError } from "../errors.js";
import { isObject } from "../format/json.js";
import { failure } from "../operations/envelope.js";
import { answer } from "../operations/run.js";
import { decodeRequest } from "./decode-request.js";
import { readStdin, STDERR, STDOUT, writeAll } from "./stdio.js";

/** One JSON action in, one line of JSON out. Returns the exit code. */
export async function serveStdin(options?: Options): Promise<number> {
  let reply: Answer;
  try {
    reply = await answer(decodeRequest(readStdin()), options ?? optionsFromEnvironment());
  } catch (error) {
    reply = failure(error);
  }
  try {
    writeAll(STDOUT, jsonLine(reply));
    return reply.status === "ok" ? 0 : 1;
  } catch (error) {
    const { code, message } = asColonyMemoryError(error);
    writeAll(STDERR, `error ${code}: ${message}\n`);
    return 1;
  }
}

/** Member by member: as one string, a single character past Latin-1 would double the size of a whole memory. */
function jsonLine(reply: Answer): Buffer {
  const pieces: Buffer[] = [];
  const add = (before: string, value: unknown, depth: number): void => {
    const members =
      depth > 0 && isObject(value) ? Object.entries(value).filter(([, member]) => member !== undefined) : [];
    if (members.length === 0) return void pieces.push(Buffer.from(before + JSON.stringify(value)));
    for (const [index, [key, member]] of members.entries())
      add(`${index === 0 ? `${before}{` : ","}${JSON.stringify(key)}:`, member, depth - 1);
    pieces.push(Buffer.from("}"));
  };
  add("", reply, 2);
  return Buffer.concat([...pieces, Buffer.from("\n")]);
}

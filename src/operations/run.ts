import type { Options } from "../config/options.js";
import { type Answer, ColonyMemoryError, failure, invalidArguments, quote } from "../errors.js";
import { isObject, type JsonObject } from "../format/json.js";
import { didYouMean } from "../text/suggest.js";
import { argumentsOf, parseArguments } from "./arguments.js";
import { type Context, type ContextOptions, envelope } from "./context.js";
import { loadOperation, loadOperations } from "./list.js";
import { type Operation, onlyReads } from "./operation.js";
import { decodedResult } from "./undecoded.js";

/** Runs `{action, ...arguments}`. Never throws. */
export async function answer(request: unknown, options: Options, contextOptions?: ContextOptions): Promise<Answer> {
  if (!isObject(request) || typeof request.action !== "string" || request.action === "") {
    const message = 'A request is one JSON object whose "action" is a string, such as {"action":"status"}.';
    return failure(new ColonyMemoryError("INVALID_REQUEST", message));
  }
  const { action: name, ...given } = request;
  const operation = await loadOperation(name);
  if (operation?.faces.includes("request")) return perform(name, operation, given, options, contextOptions);
  const known = [...(await loadOperations("request")).keys()];
  const message = `There is no action ${quote(name)}.${didYouMean(name, known)} The actions are ${known.join(", ")}.`;
  return failure(new ColonyMemoryError("UNKNOWN_ACTION", message));
}

/** Runs an operation that a face has chosen. Never throws. */
export async function perform(
  name: string,
  operation: Operation,
  given: JsonObject,
  options: Options,
  contextOptions?: ContextOptions,
): Promise<Answer> {
  const defaults = Object.entries(operation.defaults ?? {}).filter(([key]) => !options[key as keyof Options]);
  const { brief: _, part: __, ...asGiven } = given;
  let brief = given.brief === true;
  const reply = await envelope({ ...options, ...Object.fromEntries(defaults) }, contextOptions, async (context) => {
    if (operation.faces.includes("request")) brief = Boolean(given.part || (given.brief ?? context.settings.brief));
    await operation.admit?.(given, context);
    const result = await operation.run(checked(name, operation, given, context), context);
    if (contextOptions?.printsUndecoded && !brief) return result;
    return decodedResult(result, { isRead: brief || contextOptions?.onTerminal === true, warn: context.warn });
  });
  if (!brief) return reply;
  const asked = { name, operation, args: asGiven, part: given.part || undefined };
  return import("./brief.js").then(({ briefAnswer }) => briefAnswer(reply, asked)).catch(failure);
}

function checked(name: string, operation: Operation, given: JsonObject, { caller }: Context): JsonObject {
  const { commandOnly = [], alsoCalledAction: alias } = operation;
  const refused = caller === "command" ? undefined : commandOnly.find((argument) => given[argument]);
  if (refused) {
    const command = `colony-memory ${name} --${refused}`.replaceAll("_", "-");
    throw invalidArguments(`${refused} is refused in a request. A person can run \`${command}\`.`);
  }
  const { action, ...others } = given;
  const respelt = action === undefined ? others : alias && !(alias in others) ? { ...others, [alias]: action } : given;
  const { brief: _, part, ...args } = parseArguments(name, argumentsOf(operation, "command"), respelt);
  if (!part || onlyReads(operation, args)) return args;
  throw invalidArguments("part works only in a request that changes nothing, since that is run again.");
}

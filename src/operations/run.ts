import { type Options, resolveSettings } from "../config/settings.js";
import { asColonyMemoryError, ColonyMemoryError, type ErrorBody, quote, type Warning } from "../errors.js";
import { isObject, type JsonObject } from "../format/json.js";
import { didYouMean } from "../text/suggest.js";
import { invalidArguments, parseArguments } from "./arguments.js";
import { Context, type ContextOptions } from "./context.js";
import type { Action } from "./define.js";
import { ACTIONS, isActionName } from "./table.js";

export type Answer<Result = unknown> =
  { status: "ok"; result: Result; warnings?: Warning[] } | { status: "error"; error: ErrorBody; warnings?: Warning[] };

/** Runs `{action, ...arguments}`. Never throws. */
export async function answer(request: unknown, options: Options, contextOptions?: ContextOptions): Promise<Answer> {
  return envelope(options, contextOptions, async (context) => {
    const { name, action, given } = route(request);
    const args = parseArguments(name, action, given);
    const { run } = await action.load();
    return run(args, context);
  });
}

/** Runs an action that a tool, a method or a command has named, so that `action` in `args` cannot pick another. */
export function answerTo(
  name: string,
  args: JsonObject,
  options: Options,
  contextOptions?: ContextOptions,
): Promise<Answer> {
  const { action: given, ...others } = args;
  if (given === undefined) return answer({ ...others, action: name }, options, contextOptions);
  const alias = isActionName(name) ? ACTIONS[name].alsoCalledAction : undefined;
  if (alias && !(alias in others)) return answer({ ...others, [alias]: given, action: name }, options, contextOptions);
  return Promise.resolve(failure(invalidArguments(`${quote(name)} has no argument "action".`)));
}

/** Gives `work` a context, and wraps its result or its failure, with the warnings. Never throws. */
export async function envelope<Result>(
  options: Options,
  contextOptions: ContextOptions | undefined,
  work: (context: Context) => Promise<Result>,
): Promise<Answer<Result>> {
  let context: Context | undefined;
  const warnings = (): { warnings?: Warning[] } => (context?.warnings.length ? { warnings: context.warnings } : {});
  try {
    context = new Context(resolveSettings(options), contextOptions);
    return { status: "ok", result: await work(context), ...warnings() };
  } catch (error) {
    return { ...failure(error), ...warnings() };
  } finally {
    await context?.close();
  }
}

export function failure(error: unknown): Answer<never> {
  return { status: "error", error: asColonyMemoryError(error).toJSON() };
}

function route(request: unknown): { name: string; action: Action; given: JsonObject } {
  if (!isObject(request) || typeof request.action !== "string" || request.action === "") {
    const message = 'A request is one JSON object whose "action" is a string, such as {"action":"status"}.';
    throw new ColonyMemoryError("INVALID_REQUEST", message);
  }
  const { action: name, ...given } = request;
  if (isActionName(name)) return { name, action: ACTIONS[name], given };
  const known = Object.keys(ACTIONS);
  const message = `There is no action ${quote(name)}.${didYouMean(name, known)} The actions are ${known.join(", ")}.`;
  throw new ColonyMemoryError("UNKNOWN_ACTION", message);
}

// The answer that wraps a piece of work.
import type { Options } from "../config/settings.js";
import { InvalidSetting } from "../config/variables.js";
import { type Answer, asColonyMemoryError } from "../errors.js";
import { Context, type ContextOptions } from "./context.js";

/** Gives `work` a context, and wraps its result or its failure, with the warnings. Never throws. */
export async function envelope<Result>(
  options: Options,
  contextOptions: ContextOptions | undefined,
  work: (context: Context) => Promise<Result>,
): Promise<Answer<Result>> {
  const context = new Context(options, contextOptions);
  const warnings = (): Pick<Answer, "warnings"> => (context.warnings.length > 0 ? { warnings: context.warnings } : {});
  try {
    return { status: "ok", result: await work(context), ...warnings() };
  } catch (error) {
    const named = error instanceof InvalidSetting ? error.naming(contextOptions?.settingNames?.[error.option]) : error;
    return { ...failure(named), ...warnings() };
  } finally {
    await context.close();
  }
}

export function failure(error: unknown): Answer<never> {
  return { status: "error", error: asColonyMemoryError(error).toJSON() };
}

import type * as z from "zod/mini";
import type { Context } from "./context.js";

/** All that is known about an action. Every face derives from this, and holds no logic of its own. */
export interface Action<
  Arguments extends z.ZodMiniObject = z.ZodMiniObject,
  Result extends z.ZodMiniType = z.ZodMiniType,
> {
  summary: string;
  /** `destroy` may remove or overwrite something for good. */
  effect: "read" | "write" | "destroy";
  /** Schemas are built on demand, since a process runs one action. */
  args(): Arguments;
  result(): Result;
  /** Arguments for which null is a value, rather than "not given". */
  nullable?: string[];
  /** The argument that may also be called `action`, wherever the action is named by other means. */
  alsoCalledAction?: string;
  /** Arguments of one typical request. */
  example: Record<string, unknown>;
  load(): Promise<{ run(args: z.output<Arguments>, context: Context): Promise<z.output<Result>> }>;
}

export type ArgumentsOf<A extends Pick<Action, "args">> = z.output<ReturnType<A["args"]>>;
export type ResultOf<A extends Pick<Action, "result">> = z.output<ReturnType<A["result"]>>;

/** Joins a declaration to its code, and has the compiler check that they agree. */
export function action<Arguments extends z.ZodMiniObject, Result extends z.ZodMiniType>(
  declaration: Omit<Action<Arguments, Result>, "load">,
  load: NoInfer<Action<Arguments, Result>["load"]>,
): Action<Arguments, Result> {
  return { ...declaration, load };
}

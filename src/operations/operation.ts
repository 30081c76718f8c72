import type * as z from "zod/mini";
import type { Options } from "../config/options.js";
import type { JsonObject } from "../format/json.js";
import type { Terminal } from "../local/terminal.js";
import type { Context } from "./context.js";

/**
 * Where an operation is offered, beside the command line, which offers all.
 * `request` makes it an action: for stdin, the library and `mcp --all`. A model may write those.
 * `library` is a method alone. `mcp` and `hermes` show an action as a tool by default.
 */
export type Face = "request" | "library" | "mcp" | "hermes";

/** All that is known about one thing that the product does. Every face derives from this. */
export interface Operation<
  Args extends z.ZodMiniObject = z.ZodMiniObject,
  Result extends z.ZodMiniType = z.ZodMiniType,
  Faces extends Face = Face,
> {
  summary: string;
  /** The most that any of its arguments can make it do. `destroy` may remove or overwrite something for good. */
  effect: "read" | "write" | "destroy";
  /** Whether these arguments make it only read, in spite of `effect`. */
  onlyReads?(args: z.output<Args>): boolean;
  faces: Faces[];
  args: Args;
  result: Result;
  /** Arguments that a request may not give, since they lower trust or confirm a loss. */
  commandOnly?: string[];
  /** The argument that may also be called `action`, wherever the operation is named by other means. */
  alsoCalledAction?: string;
  /** The arguments that bare words on the command line stand for, in order. */
  words?: string[];
  /** Arguments of typical uses, for help and the reference. */
  examples: JsonObject[];
  /** Settings that it has unless the user gives them. */
  defaults?: Options;

  /** Refuses a request that is past a limit, before its arguments are checked one by one. */
  admit?(given: JsonObject, context: Context): Promise<void>;
  run(args: z.output<Args>, context: Context): Promise<z.output<Result>>;

  /** For a person at a terminal. Default: laid out by the result's shape. */
  print?(result: z.output<Result>, terminal: Terminal, args: z.output<Args>): string;
  /** What a command writes in place of its result, if that is data for a file or another program. */
  output?(result: z.output<Result>): { stdout: string | Buffer; stderr?: string } | undefined;
  /** Whether a command exits 1, although it has a result. */
  failed?(result: z.output<Result>): boolean;
  /**
   * How `brief` cuts its result, where the usual way will not do. `documents` is the part that maps names to texts.
   * `rest` is a request that tells the rest, where running this one again would change something.
   */
  brief?(result: z.output<Result>, args: z.output<Args>): { documents?: object; rest?: JsonObject };
}

export function onlyReads(operation: Operation, args: JsonObject): boolean {
  return operation.onlyReads?.(args) ?? operation.effect === "read";
}

/** Has the compiler check that an operation's code agrees with its schemas. */
export function operation<Args extends z.ZodMiniObject, Result extends z.ZodMiniType, Faces extends Face = never>(
  definition: Operation<Args, Result, Faces>,
): Operation<Args, Result, Faces> {
  return definition;
}

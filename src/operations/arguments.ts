import * as z from "zod/mini";
import { invalidArguments, isOutOfMemory, quote } from "../errors.js";
import { loneSurrogate } from "../format/documents.js";
import { isObject, type JsonObject } from "../format/json.js";
import { didYouMean } from "../text/suggest.js";
import type { Caller } from "./context.js";
import type { Operation } from "./operation.js";
import { option } from "./schemas.js";

const KINDS: Record<string, string> = {
  int: "a whole number",
  number: "a number",
  string: "a string",
  boolean: "true or false",
  array: "a list",
  object: "an object",
};

/** Every action takes these. */
const BRIEF_ARGUMENTS = {
  brief: option(z.boolean(), "Answer in at most 8 KB. Default: COLONY_MEMORY_BRIEF."),
  part: option(z.string(), "Where a brief answer goes on, as its TRUNCATED warning gave it."),
};

/** The arguments that an operation takes from this caller. */
export function argumentsOf({ args, faces, commandOnly = [] }: Operation, caller: Caller): z.ZodMiniObject {
  const offered = Object.entries(args.shape).filter(([name]) => caller === "command" || !commandOnly.includes(name));
  return z.strictObject({ ...Object.fromEntries(offered), ...(faces.includes("request") && BRIEF_ARGUMENTS) });
}

/** Checks arguments against a schema. An error names the argument, and never echoes its value. */
export function parseArguments<Schema extends z.ZodMiniObject>(
  name: string,
  schema: Schema,
  given: JsonObject,
): z.output<Schema> {
  const known = Object.keys(schema.shape);
  const stranger = Object.keys(given).find((key) => !known.includes(key));
  if (stranger !== undefined) {
    const takes = known.length > 0 ? `It takes ${known.join(", ")}.` : "It takes none.";
    throw invalidArguments(`${name} has no argument ${quote(stranger)}.${didYouMean(stranger, known)} ${takes}`);
  }
  // Null means "not given", unless the argument has a use for it.
  const present = Object.entries(given).filter(
    ([key, value]) => value !== null || z.safeParse(schema.shape[key] ?? z.never(), null).success,
  );
  const values = Object.fromEntries(present);
  const parse = (): ReturnType<typeof z.safeParse<Schema>> => {
    try {
      return z.safeParse(schema, values, { reportInput: true });
    } catch (error) {
      // zod notes every fault, and overflows the stack on a hundred thousand.
      if (!(error instanceof RangeError) || isOutOfMemory(error)) throw error;
      const [longest] = present.toSorted(([, left], [, right]) => lengthOf(right) - lengthOf(left));
      throw invalidArguments(`A great many items of ${longest?.[0]} are not of the right kind.`);
    }
  };
  let parsed = parse();
  // One string where a list is due can only mean a list of one.
  const singles = (parsed.error?.issues ?? []).filter(
    (issue) =>
      issue.code === "invalid_type" &&
      issue.expected === "array" &&
      issue.path.length === 1 &&
      typeof issue.input === "string",
  );
  for (const { path, input } of singles) values[String(path[0])] = [input];
  if (singles.length > 0) parsed = parse();
  if (!parsed.success) throw invalidArguments(parsed.error.issues.slice(0, 3).map(explain).join(" "));
  // Documents get a check of their own, which names the document.
  for (const [key, value] of Object.entries(parsed.data)) if (key !== "documents") checkWellFormed(key, value);
  return parsed.data;
}

const lengthOf = (value: unknown): number => (Array.isArray(value) ? value.length : 0);

/** Refuses arguments that would have no effect without `needed`, rather than let the caller count on them. */
export function refuseWithout(needed: string, args: JsonObject, dependents: string[]): void {
  const stray = args[needed] === undefined && dependents.find((name) => [args[name]].flat().some(Boolean));
  if (stray) throw invalidArguments(`${stray} works only together with ${needed}.`);
}

function explain(issue: z.core.$ZodIssue): string {
  const where = issue.path.map(String).join(".");
  if (issue.input === undefined) return `${where} is required.`;
  switch (issue.code) {
    case "invalid_type":
      return `${where} must be ${KINDS[issue.expected] ?? issue.expected}.`;
    case "too_small":
      if (issue.origin === "string" || issue.origin === "array") return `${where} must not be empty.`;
      return `${where} must be at least ${issue.minimum}.`;
    case "too_big": {
      const unit = { string: " characters", array: " items" }[issue.origin as string] ?? "";
      return `${where} must be at most ${issue.maximum}${unit}.`;
    }
    case "invalid_value":
      return `${where} must be one of ${issue.values.join(", ")}.`;
    case "unrecognized_keys":
      return `${where} has no member ${quote(issue.keys[0] ?? "")}.`;
    default:
      // A schema's own message is worded to follow the argument's name.
      return `${where} ${issue.message === "Invalid input" ? "is not of the right kind" : issue.message}.`;
  }
}

function checkWellFormed(where: string, value: unknown): void {
  if (typeof value === "string" && !value.isWellFormed()) throw loneSurrogate(where);
  if (!isObject(value) && !Array.isArray(value)) return;
  for (const [key, member] of Object.entries(value)) checkWellFormed(`${where}.${key}`, member);
}

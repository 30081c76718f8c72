import type * as z from "zod/mini";
import { ColonyMemoryError, quote } from "../errors.js";
import { loneSurrogate } from "../format/documents.js";
import { isObject, type JsonObject } from "../format/json.js";
import { didYouMean } from "../text/suggest.js";
import type { Action } from "./define.js";

const KINDS: Record<string, string> = {
  int: "a whole number",
  number: "a number",
  string: "a string",
  boolean: "true or false",
  array: "a list",
  object: "an object",
};

/** Checks arguments against an action's schema. An error names the argument, and never echoes its value. */
export function parseArguments(name: string, action: Action, given: JsonObject): JsonObject {
  const schema = action.args();
  const known = Object.keys(schema.shape);
  const stranger = Object.keys(given).find((key) => !known.includes(key));
  if (stranger !== undefined) {
    const takes = known.length > 0 ? `It takes ${known.join(", ")}.` : "It takes none.";
    throw invalidArguments(`${name} has no argument ${quote(stranger)}.${didYouMean(stranger, known)} ${takes}`);
  }
  const present = Object.entries(given).filter(([key, value]) => value !== null || action.nullable?.includes(key));
  const values = Object.fromEntries(present);
  let parsed = schema.safeParse(values, { reportInput: true });
  // One string where a list is due can only mean a list of one.
  const singles = (parsed.error?.issues ?? []).filter(
    (issue) =>
      issue.code === "invalid_type" &&
      issue.expected === "array" &&
      issue.path.length === 1 &&
      typeof issue.input === "string",
  );
  for (const { path, input } of singles) values[String(path[0])] = [input];
  if (singles.length > 0) parsed = schema.safeParse(values, { reportInput: true });
  if (!parsed.success) throw invalidArguments(parsed.error.issues.slice(0, 3).map(explain).join(" "));
  // Documents get a check of their own, which names the document.
  for (const [key, value] of Object.entries(parsed.data)) if (key !== "documents") checkWellFormed(key, value);
  return parsed.data;
}

export function invalidArguments(message: string): ColonyMemoryError {
  return new ColonyMemoryError("INVALID_ARGS", message);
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

import { readFileSync } from "node:fs";
import { expandPath } from "../../config/settings.js";
import { fileError } from "../../errors.js";
import { isObject, type JsonObject } from "../../format/json.js";
import { invalidArguments } from "../../operations/arguments.js";
import type { Flag } from "../commands/define.js";
import { decodeRequest, decodeText } from "../decode-request.js";
import { readStdin } from "../stdio.js";
import type { Flags } from "./flags.js";

/** Text that may be long or secret, for which `-` means stdin. */
const FROM_STDIN = ["text", "value"];
const COMMA_SEPARATED = ["tags", "extensions"];
const VALUE_NAMES: Record<string, string> = {
  from: "PATH",
  to: "FOLDER",
  at: "TIME",
  names: "GLOB",
  exclude: "PATTERN",
  label: "NAME",
  base: "ID",
  "snapshot-id": "ID",
  "expect-latest": "ID|none",
};

/** Of a union, the list if there is one, since a single value is then its short form. */
function mainForm(schema: JsonObject): JsonObject {
  const forms = [schema.anyOf ?? schema.oneOf ?? []].flat().filter(isObject);
  return forms.find((form) => form.type === "array") ?? forms.find((form) => form.type !== "null") ?? schema;
}

const typeOf = (schema: JsonObject): unknown => [mainForm(schema).type].flat()[0];

function itemsOf(schema: JsonObject): JsonObject | undefined {
  const { items } = mainForm(schema);
  return isObject(items) ? items : undefined;
}

/** The flag for an argument with this JSON Schema. */
export function flagFor(name: string, schema: JsonObject): Flag {
  const description = String(schema.description ?? "");
  if (typeOf(schema) === "boolean") return { type: "boolean", description };
  const items = itemsOf(schema);
  const single = mainForm(items ?? schema);
  const byType = { integer: "N", number: "N", object: "JSON" }[String(typeOf(single))] ?? "TEXT";
  const value = VALUE_NAMES[name] ?? (Array.isArray(single.enum) ? single.enum.join("|") : byType);
  return { type: "string", multiple: items !== undefined, value, description };
}

/** The argument that a flag's words stand for. What does not convert is left for the action's own check. */
export function argumentFrom(name: string, schema: JsonObject, given: Flags[string]): unknown {
  if (Array.isArray(given)) {
    const words = COMMA_SEPARATED.includes(name) ? given.flatMap((word) => word.trim().split(/\s*,\s*/)) : given;
    return words.flatMap((word) => argumentFrom(name, itemsOf(schema) ?? {}, word));
  }
  if (typeof given !== "string") return given;
  const type = typeOf(schema);
  if (type === "integer" || type === "number") return /^-?\d*\.?\d+$/.test(given.trim()) ? Number(given) : given;
  if (type === "object") return jsonFrom(name, given);
  return given === "-" && FROM_STDIN.includes(name) ? textFromStdin(name) : given;
}

/** Without its last line ends, as a shell's `$(…)` gives it. */
function textFromStdin(name: string): string {
  const bytes = readStdin();
  try {
    return decodeText(bytes).replace(/(?<![\r\n])[\r\n]+$/, "");
  } catch {
    throw invalidArguments(`The text for --${name} on stdin is neither UTF-8 nor UTF-16. Send UTF-8.`);
  }
}

/** JSON in the word itself, in `@file`, or on stdin for `-`. */
function jsonFrom(name: string, word: string): unknown {
  if (word.trim() === "") throw invalidArguments(`--${name} is empty. Give JSON, @FILE, or - for stdin.`);
  if (!word.startsWith("@")) return decodeRequest(word === "-" ? readStdin() : Buffer.from(word));
  const path = expandPath(word.slice(1));
  try {
    return decodeRequest(readFileSync(path));
  } catch (error) {
    throw fileError("read", path, error);
  }
}

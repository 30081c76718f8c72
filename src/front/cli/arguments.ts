import { readFileSync } from "node:fs";
import * as z from "zod/mini";
import { expandPath } from "../../config/paths.js";
import { invalidArguments, onFile } from "../../errors.js";
import type { JsonObject } from "../../format/json.js";
import { argumentsOf } from "../../operations/arguments.js";
import type { Operation } from "../../operations/operation.js";
import type { FlagHints } from "../../operations/schemas.js";
import { decodeText } from "../../text/decode.js";
import { decodeRequest } from "../decode-request.js";
import { readStdin } from "../stdio.js";
import { type Flag, type Flags, type Grammar, hyphenated, type Parsed, underscored } from "./flags.js";

// An operation's arguments as flags and bare words, and back.

/** How a word is read, by the type of one value. */
const KINDS: Record<string, "N" | "JSON"> = { number: "N", object: "JSON", custom: "JSON" };

interface ArgumentFlag extends Flag {
  kind: "N" | "JSON" | "TEXT";
  nullable: boolean;
}

export interface CommandGrammar extends Grammar {
  flags: Record<string, ArgumentFlag>;
}

export function grammarOf(operation: Operation): CommandGrammar {
  const schemas = Object.entries(argumentsOf(operation, "command").shape);
  const flags = Object.fromEntries(schemas.map(([argument, schema]) => [hyphenated(argument), flagFor(schema)]));
  const alias = flags[operation.alsoCalledAction ?? ""];
  if (alias) flags.action = { ...alias, description: `The same as --${operation.alsoCalledAction}.` };
  return { flags, words: operation.words?.map(hyphenated) ?? [] };
}

/** What does not convert is left for the operation's own check. */
export function argumentsFrom(parsed: Parsed, grammar: CommandGrammar): JsonObject {
  const given = withBareWords(parsed, grammar);
  const args: JsonObject = {};
  for (const [name, flag] of Object.entries(grammar.flags)) {
    if (given[name] !== undefined) args[underscored(name)] = argumentFrom(name, flag, given[name]);
  }
  return args;
}

function flagFor(schema: z.core.$ZodType): ArgumentFlag {
  const forms = formsOf(schema);
  // Of a union, the list if there is one, since a single value is then its short form.
  const list = forms.find((form) => form.type === "array");
  const [single] = list ? formsOf(list.element) : forms;
  const choices = single?.type === "enum" ? Object.values(single.entries) : single?.type === "literal" && single.values;
  const kind = KINDS[choices ? typeof choices[0] : (single?.type ?? "")] ?? "TEXT";
  const { description = "", flag } = z.globalRegistry.get(schema) ?? {};
  return {
    type: single?.type === "boolean" ? "boolean" : "string",
    multiple: list !== undefined,
    description,
    value: choices ? choices.join("|") : kind,
    kind,
    nullable: forms.some((form) => form.type === "nullable"),
    ...(flag as FlagHints | undefined),
  };
}

/** What a value may be, with the wrappers around it last. */
function formsOf(schema: z.core.$ZodType): z.core.$ZodTypes["_zod"]["def"][] {
  const { def } = (schema as z.core.$ZodTypes)._zod;
  if (def.type === "union") return def.options.flatMap(formsOf);
  if (def.type === "pipe") return formsOf(def.in);
  return "innerType" in def ? [...formsOf(def.innerType), def] : [def];
}

function withBareWords({ flags, positionals }: Parsed, grammar: CommandGrammar): Flags {
  const given = { ...flags };
  const left = [...positionals];
  for (const name of grammar.words.filter((flag) => flags[flag] === undefined)) {
    if (left.length === 0) break;
    if (grammar.flags[name]?.multiple) given[name] = left.splice(0);
    else given[name] = grammar.flags[name]?.phrase ? left.splice(0).join(" ") : left.shift();
  }
  if (left.length === 0) return given;
  // The words are not echoed, as one may be a secret that lost its flag.
  throw invalidArguments("A word belongs to no flag. Put quotes around text that has spaces; --help shows the usage.");
}

function argumentFrom(name: string, flag: ArgumentFlag, given: Flags[string]): unknown {
  if (Array.isArray(given)) {
    const words = flag.commas ? given.flatMap((word) => word.trim().split(/\s*,\s*/)) : given;
    return words.flatMap((word) => argumentFrom(name, flag, word));
  }
  if (typeof given !== "string") return given;
  if (flag.nullable && (given === "none" || given === "null")) return null;
  if (flag.kind === "N") return /^-?\d*\.?\d+$/.test(given.trim()) ? Number(given) : given;
  if (flag.kind === "JSON") return jsonFrom(name, given);
  return given === "-" && flag.stdin ? textFromStdin(name) : given;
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
  const toDocuments = name === "documents" ? [] : undefined;
  if (!word.startsWith("@")) return decodeRequest(word === "-" ? readStdin() : Buffer.from(word), toDocuments);
  const path = expandPath(word.slice(1));
  return decodeRequest(
    onFile("read", path, () => readFileSync(path)),
    toDocuments,
  );
}

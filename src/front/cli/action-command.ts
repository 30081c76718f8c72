import { isObject, type JsonObject } from "../../format/json.js";
import { invalidArguments } from "../../operations/arguments.js";
import type { Action } from "../../operations/define.js";
import { jsonSchemaOf } from "../../operations/json-schema.js";
import { answerTo } from "../../operations/run.js";
import type { Command, Invocation } from "../commands/define.js";
import { argumentFrom, flagFor } from "./flag-values.js";
import { type Flags, hyphenated, underscored } from "./flags.js";

/** The flags that bare words stand for, in order. */
const POSITIONALS: Record<string, string[]> = {
  backup: ["from"],
  search: ["query"],
  pin: ["snapshot-id"],
  delete_snapshot: ["snapshot-id"],
  memory_write: ["value"],
  memory_recall: ["query"],
  memory_forget: ["key"],
  memory_promote: ["key", "tier"],
  memory_enable: ["operation"],
};

/** Beside the example that each action declares. */
const EXAMPLES: Record<string, string[]> = {
  backup: [
    "backup --from ~/.hermes/memories --prune-keep 14",
    "backup notes --exclude '*.log' -m 'Before the upgrade'",
  ],
  restore: ["restore --to ~/.hermes/memories", "restore --at '2 days ago' --names MEMORY.md --to . --overwrite"],
  purge: ["purge --text - < token.txt"],
  diff: ["diff --from ~/.hermes/memories"],
};

/** An action as a command, with a flag for each of its arguments. */
export function actionCommand(name: string, action: Action, positionals = POSITIONALS[name] ?? []): Command {
  const { properties } = jsonSchemaOf(action.args());
  const schemas = new Map(
    Object.entries(isObject(properties) ? properties : {}).map(([argument, schema]) => [
      hyphenated(argument),
      isObject(schema) ? schema : {},
    ]),
  );
  const alias = action.alsoCalledAction && schemas.get(action.alsoCalledAction);
  if (alias) schemas.set("action", { ...alias, description: `The same as --${action.alsoCalledAction}.` });
  const flags = Object.fromEntries([...schemas].map(([flag, schema]) => [flag, flagFor(flag, schema)]));

  const run = (invocation: Invocation) => {
    const given = withPositionals(invocation, positionals, flags);
    const request: JsonObject = {};
    for (const [flag, schema] of schemas) {
      const [argument, value] = [underscored(flag), given[flag]];
      if (action.nullable?.includes(argument) && (value === "none" || value === "null")) request[argument] = null;
      else if (value !== undefined) request[argument] = argumentFrom(flag, schema, value);
    }
    return answerTo(name, request, invocation.options, invocation.contextOptions);
  };

  const usage = positionals.map((flag) => (flags[flag]?.multiple ? `${flags[flag].value}…` : flag.toUpperCase()));
  return {
    summary: action.summary,
    positionals: usage.join(" ") || undefined,
    positionalFlag: positionals.at(-1),
    flags,
    examples: [...(EXAMPLES[name] ?? []), exampleLine(name, action.example)],
    load: async () => ({ run }),
  };
}

function withPositionals({ flags, positionals }: Invocation, names: string[], known: Command["flags"]): Flags {
  const given = { ...flags };
  const words = [...positionals];
  for (const name of names.filter((flag) => flags[flag] === undefined)) {
    if (words.length === 0) break;
    if (known[name]?.multiple) given[name] = words.splice(0);
    else given[name] = name === "query" ? words.splice(0).join(" ") : words.shift();
  }
  if (words.length > 0) throw strayWords();
  return given;
}

/** The words are not echoed, as one may be a secret that lost its flag. */
export function strayWords(): Error {
  return invalidArguments("A word belongs to no flag. Put quotes around text that has spaces; --help shows the usage.");
}

function exampleLine(name: string, example: JsonObject): string {
  const word = (value: unknown): string => {
    const text = typeof value === "string" ? value : JSON.stringify(value);
    return /^[\w./:~-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
  };
  const flags = Object.entries(example).flatMap(([argument, value]) => {
    const flag = hyphenated(argument);
    if (typeof value === "boolean") return `--${value ? "" : "no-"}${flag}`;
    return [value].flat().map((item) => `--${flag} ${word(item)}`);
  });
  return [hyphenated(name), ...flags].join(" ");
}

import { parseArgs } from "node:util";
import { invalidArguments, quote } from "../../errors.js";
import type { FlagHints } from "../../operations/schemas.js";
import { didYouMean } from "../../text/suggest.js";

export interface Flag extends FlagHints {
  type: "string" | "boolean";
  multiple?: boolean;
  description: string;
}

/** By the flag's name, without its dashes. */
export type Flags = Record<string, string | boolean | string[] | undefined>;

export interface Parsed {
  flags: Flags;
  positionals: string[];
}

export interface Grammar {
  flags: Record<string, Flag>;
  /** The flags that bare words stand for. Once the last is given, they continue the list before them instead. */
  words: string[];
  /** Flags for which any beginning will do, as in Python's argparse. */
  abbreviated?: string[];
}

const SHORT: Record<string, string> = { h: "help", V: "version", m: "message", n: "limit" };
/** No word of a command line can hold a zero, so it marks those that only look like flags, such as "- a note". */
const TEXT_MARK = "\0";

export const hyphenated = (name: string): string => name.replaceAll("_", "-");
export const underscored = (name: string): string => name.replaceAll("-", "_");

function tokenise(words: string[], { flags, abbreviated = [] }: Grammar) {
  const fullName = (name: string): string => {
    if (Object.hasOwn(flags, name)) return name;
    const matches = abbreviated.filter((old) => old.startsWith(name) && Object.hasOwn(flags, old.replace(/^no-/, "")));
    return matches.length === 1 ? (matches[0] ?? name) : name;
  };
  const args = words.map((word) => (/^(--$|-[a-z]$|--[a-z][\w-]*(=|$))/i.test(word) ? word : TEXT_MARK + word));
  // A flag is respelt to be looked up, but stays as typed where it turns out to be text.
  const respelt = args.map((word) =>
    word
      .replace(/^-(\w)$/, (whole, letter: string) => (SHORT[letter] ? `--${SHORT[letter]}` : whole))
      .replace(/^--([\w-]+)/, (_, name: string) => `--${fullName(hyphenated(name))}`),
  );
  const options = Object.fromEntries(Object.entries(flags).map(([name, { type }]) => [name, { type }]));
  return parseArgs({ args: respelt, options, strict: false, allowPositionals: true, tokens: true }).tokens;
}

/** The place of the first word that is neither a flag nor a flag's value; -1 if there is none. */
export function firstPositional(words: string[], flags: Record<string, Flag>): number {
  return tokenise(words, { flags, words: [] }).find((token) => token.kind === "positional")?.index ?? -1;
}

export function parseFlags(words: string[], grammar: Grammar): Parsed {
  const tokens = tokenise(words, grammar);
  const listsRunOn =
    grammar.words.length === 0 ||
    tokens.some((token) => token.kind === "option" && token.name === grammar.words.at(-1));
  const flags: Flags = {};
  const positionals: string[] = [];
  let takeWord: ((word: string) => boolean) | undefined;
  for (const token of tokens) {
    const taker = takeWord;
    takeWord = undefined;
    if (token.kind === "positional") {
      const word = words[token.index] ?? "";
      if (!taker?.(word)) positionals.push(word);
    }
    if (token.kind !== "option") continue;
    const { name, flag, negated } = lookUp(token.name, token.rawName, grammar.flags);
    if (flag.type === "boolean") {
      const set = (word: string): boolean => {
        if (word !== "true" && word !== "false") return false;
        flags[name] = (word === "true") !== negated;
        return true;
      };
      if (!set(token.value ?? "true")) throw invalidArguments(`--${token.name} takes no value but true or false.`);
      if (token.value === undefined) takeWord = set;
      continue;
    }
    if (token.value === undefined || !(token.inlineValue || token.value.startsWith(TEXT_MARK))) {
      throw invalidArguments(`--${name} needs a value. Write one that looks like a flag as --${name}=VALUE.`);
    }
    const value = token.value.replace(TEXT_MARK, "");
    if (!flag.multiple) {
      flags[name] = value;
      continue;
    }
    const earlier = flags[name];
    const list = Array.isArray(earlier) ? [...earlier, value] : [value];
    flags[name] = list;
    const extend = (word: string): boolean => {
      list.push(word);
      takeWord = extend;
      return true;
    };
    if (listsRunOn) takeWord = extend;
  }
  return { flags, positionals };
}

function lookUp(given: string, typed: string, flags: Record<string, Flag>) {
  const known = new Map(Object.entries(flags));
  const name = known.has(given) ? given : given.replace(/^no-/, "");
  const flag = known.get(name);
  if (flag && (name === given || flag.type === "boolean")) return { name, flag, negated: name !== given };
  const nearest = hyphenated(didYouMean(given, [...known.keys()].map(underscored))).replace("mean ", "mean --");
  throw invalidArguments(`There is no flag ${quote(typed)} here.${nearest} --help lists the flags.`);
}

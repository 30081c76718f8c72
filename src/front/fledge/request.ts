import { invalidArguments, quote } from "../../errors.js";
import { DEFAULT_TTL_HOURS, KEY_PATTERN, MAX_TTL_HOURS } from "../../facts/fact.js";
import { didYouMean } from "../../text/suggest.js";

export const FLEDGE_TIERS = ["ephemeral", "mutable", "permanent"] as const;
const COMMANDS = ["identity", "save", "recall", "list", "delete", "promote"];
const VALUED = ["--key", "--value", "--query", "--tier", "--ttl"];

export type FledgeTier = (typeof FLEDGE_TIERS)[number];

export type Request = { tier: FledgeTier | undefined } & (
  | { command: "identity" }
  | { command: "list" }
  | { command: "save"; key: string; value: string; ttl: number }
  | { command: "recall" | "delete" | "promote"; key: string }
  | { command: "search"; query: string }
);

export interface Words {
  command: string | undefined;
  /** By name, with its dashes. Undefined for one that ends the line without its value. */
  flags: Map<string, string | undefined>;
  json: boolean;
  help: boolean;
  ignored: string[];
}

/** fledge's grammar, which `parseArgs` refuses: a value is the next word whatever it is, and strangers are ignored. */
export function splitWords(words: string[]): Words {
  const split: Words = { command: undefined, flags: new Map(), json: false, help: false, ignored: [] };
  for (const rest = [...words]; rest.length > 0; ) {
    const word = rest.shift() ?? "";
    const [name = "", ...joined] = word.split("=");
    if (VALUED.includes(name)) split.flags.set(name, joined.length > 0 ? joined.join("=") : rest.shift());
    else if (word === "--json") split.json = true;
    else if (word === "--help" || word === "-h") split.help = true;
    else if (split.command === undefined && !word.startsWith("-")) split.command = word;
    else split.ignored.push(word);
  }
  return split;
}

export function requestOf({ command = "", flags }: Words): Request {
  for (const [name, value] of flags) if (value === undefined) throw invalidArguments(`${name} needs a value.`);
  const tier = FLEDGE_TIERS.find((name) => name === flags.get("--tier"));
  if (flags.has("--tier") && !tier) throw invalidArguments(`--tier must be one of ${FLEDGE_TIERS.join(", ")}.`);
  const key = (): string => {
    const given = flags.get("--key");
    if (given === undefined)
      throw invalidArguments(`${command} needs --key${command === "recall" ? " or --query" : ""}.`);
    if (!KEY_PATTERN.test(given)) throw invalidArguments("--key must be 1 to 256 of a-z A-Z 0-9 _ - . :");
    return given;
  };
  const query = flags.get("--query");
  if (command === "recall" && query) return { command: "search", query, tier };
  if (command === "identity" || command === "list") return { command, tier };
  if (command === "recall" || command === "delete" || command === "promote") return { command, key: key(), tier };
  if (command === "save") {
    const [named, value] = [key(), flags.get("--value")];
    if (!value) throw invalidArguments("save needs a --value that is not empty.");
    return { command, key: named, value, ttl: hoursIn(flags.get("--ttl")), tier };
  }
  const known = `The commands are ${COMMANDS.join(", ")}.`;
  throw invalidArguments(`There is no command ${quote(command)}.${didYouMean(command, COMMANDS)} ${known}`);
}

function hoursIn(given = String(DEFAULT_TTL_HOURS)): number {
  const hours = Number(given);
  if (/^\s*\d+\s*$/.test(given) && hours >= 1 && hours <= MAX_TTL_HOURS) return hours;
  throw invalidArguments(`--ttl must be a whole number of hours, from 1 to ${MAX_TTL_HOURS}.`);
}

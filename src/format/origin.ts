import { isObject } from "./json.js";

/** Where a snapshot came from, as far as that was known. */
export interface Origin {
  machine?: string | undefined;
  runtime?: string | undefined;
  session?: string | undefined;
}

const MEMBERS = ["machine", "runtime", "session"] as const;

/** The members that hold text, each through `change`. Undefined if there are none. */
export function originOf(value: unknown, change = (text: string): string => text): Origin | undefined {
  const known = MEMBERS.flatMap((member) => {
    const text = isObject(value) ? value[member] : undefined;
    return typeof text === "string" && text !== "" ? [[member, change(text.toWellFormed())]] : [];
  });
  return known.length > 0 ? Object.fromEntries(known) : undefined;
}

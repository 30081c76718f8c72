// The names of a fact that need no key, and so are the same on every machine.
import { hash } from "node:crypto";
import type { Address, Fact } from "./fact.js";

/** Names a fact on every machine, without spelling out its key. */
export function addressId({ scope, key }: Address): string {
  return digest(JSON.stringify([scope, key]), 32);
}

/** The same on every machine, so that syncing makes no duplicate either. Short enough for an asset's name. */
export function derivedKey(value: string): string {
  return `fact-${digest(value, 20)}`;
}

/** The key, if someone chose it: a derived one says nothing about the fact. */
export function chosenKey({ key, value }: Pick<Fact, "key" | "value">): string | undefined {
  return key.startsWith("fact-") && key === derivedKey(value) ? undefined : key;
}

function digest(text: string, digits: number): string {
  return hash("sha256", text).slice(0, digits);
}

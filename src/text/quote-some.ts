import { quote } from "../errors.js";

const MAX_QUOTED = 20;

/** Names for a message: the first few, and how many more there are. */
export function quoteSome(names: string[]): string {
  const more = names.length > MAX_QUOTED ? ` and ${names.length - MAX_QUOTED} more` : "";
  return names.slice(0, MAX_QUOTED).map(quote).join(", ") + more;
}

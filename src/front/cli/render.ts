import type { Flags } from "./flags.js";
import { renderAny } from "./render-any.js";

/** A result for a person at a terminal. */
export function render(_command: string, result: unknown, _flags: Flags): string {
  return renderAny(result);
}

import type { FactStore } from "../facts/store.js";
import type { Context } from "./context.js";

/** After facts were stored: in `full`, gives them their vectors. In `light`, loads nothing. */
export async function addVectors(store: FactStore, { settings }: Context): Promise<void> {
  if (settings.facts.mode === "full") await (await import("../facts/vector/meaning.js")).catchUp(store, settings);
}

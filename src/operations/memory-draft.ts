import type * as z from "zod/mini";
import type { Draft } from "../facts/write.js";
import { invalidArguments } from "./arguments.js";
import type { factItem } from "./fact-table.js";

export type FactItem = z.output<ReturnType<typeof factItem>>;

/** `where` goes before an argument's name in a message. */
export function draftOf(item: FactItem, defaults: Partial<FactItem> = {}, where = ""): Draft {
  // An item that names a lasting tier does not take the others' ttl.
  const ttl = item.ttl ?? (item.tier && item.tier !== "ephemeral" ? undefined : defaults.ttl) ?? undefined;
  const tier = item.tier ?? defaults.tier ?? (ttl === undefined ? "durable" : "ephemeral");
  if (ttl !== undefined && tier !== "ephemeral") {
    throw invalidArguments(`${where}ttl is for the ephemeral tier: a ${tier} fact does not expire. Leave one out.`);
  }
  return {
    value: item.value,
    key: item.key ?? undefined,
    tier,
    ttl,
    kind: item.kind ?? defaults.kind ?? undefined,
    tags: item.tags ?? defaults.tags ?? undefined,
    scope: item.scope ?? defaults.scope ?? undefined,
    source: item.source ?? defaults.source ?? undefined,
    private: item.private ?? defaults.private ?? undefined,
  };
}

import type { Kind, Tier } from "./fact.js";
import type { FactStore } from "./store.js";
import { IS_NO_TWIN } from "./twins.js";

export interface Filter {
  tier?: Tier;
  kind?: Kind;
  /** A fact must have them all. */
  tags?: string[];
  scope?: string;
}

/** A condition on `facts f` that also keeps expired facts out, and those merged into another. */
export function conditionOf(
  store: FactStore,
  filter: Filter,
  { twins = false } = {},
): { sql: string; parameters: (string | number)[] } {
  const parts: [string, string | number | undefined][] = [
    ["(f.expires_at IS NULL OR f.expires_at > ?)", store.now()],
    ["f.tier = ?", filter.tier],
    ["f.kind = ?", filter.kind],
    ["f.scope = ?", filter.scope === undefined ? undefined : store.sealer.hash("scope", filter.scope)],
    ...(filter.tags ?? []).map((tag): [string, number] => [
      "EXISTS (SELECT 1 FROM postings p WHERE p.term = ? AND p.id = f.id)",
      store.index.numberOfTag(tag),
    ]),
  ];
  return {
    sql: [...parts.flatMap(([sql, parameter]) => (parameter === undefined ? [] : sql)), twins ? "1" : IS_NO_TWIN].join(
      " AND ",
    ),
    parameters: parts.flatMap(([, parameter]) => parameter ?? []),
  };
}

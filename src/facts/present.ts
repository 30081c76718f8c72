import type { Anchor, Fact, Kind, Superseded, Tier } from "./fact.js";

/** A fact as callers see it. What it does not have is left out, since results go into prompts. */
export interface Shown {
  key: string;
  value: string;
  tier: Tier;
  kind: Kind;
  tags?: string[];
  scope?: string;
  source?: string;
  private?: boolean;
  updated_at: string;
  expires_at?: string;
  anchor?: Anchor;
  candidate?: boolean;
  stale?: boolean;
}

export const isoTime = (time: number): string => new Date(time).toISOString();

export function show(fact: Fact, stale = false): Shown {
  const { key, value, tier, kind, tags, scope, source, expiresAt } = fact;
  return {
    key,
    value,
    tier,
    kind,
    ...(tags.length > 0 && { tags }),
    ...(scope && { scope }),
    ...(source && { source }),
    ...(fact.private && { private: true }),
    updated_at: isoTime(fact.updatedAt),
    ...(expiresAt !== undefined && { expires_at: isoTime(expiresAt) }),
    ...(fact.anchor && { anchor: fact.anchor }),
    ...(fact.candidate && { candidate: true }),
    ...(stale && { stale }),
    ...fact.extra,
  };
}

export function showSuperseded({ fact, supersededAt }: Superseded) {
  const { value, tier, updated_at, source } = show(fact);
  return {
    value,
    tier,
    ...(source && { source }),
    ...(fact.private && { private: true }),
    updated_at,
    superseded_at: isoTime(supersededAt),
  };
}

export const jsonBytes = (value: unknown): number => Buffer.byteLength(JSON.stringify(value));

/** Up to `limit` whole items, in order, whose JSON list fits. One that is too large gives way to those after it. */
export function packet<T>(items: T[], maxBytes: number, limit: number): T[] {
  const chosen: T[] = [];
  // The opening bracket, then each item with its comma or the closing bracket.
  let used = 1;
  for (const item of items) {
    const bytes = jsonBytes(item) + 1;
    if (chosen.length === limit || used + bytes > maxBytes) continue;
    chosen.push(item);
    used += bytes;
  }
  return chosen;
}

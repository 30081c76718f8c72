const LOCAL_TIERS = ["ephemeral", "durable"] as const;
/** Lowest first. A fact of a chain tier is stored here too, as the copy that recall searches. */
export const TIERS = [...LOCAL_TIERS, "mutable", "permanent"] as const;
export const KINDS = ["fact", "preference", "lesson"] as const;
export const KEY_PATTERN = /^[a-zA-Z0-9_.:-]{1,256}$/;
export const DEFAULT_TTL_HOURS = 168;
export const MAX_TTL_HOURS = 8760;
export const HOUR_MS = 3_600_000;
export const GLOBAL_SCOPE = "";

export type Tier = (typeof TIERS)[number];
export type ChainTier = Exclude<Tier, (typeof LOCAL_TIERS)[number]>;
export type Kind = (typeof KINDS)[number];

export interface Address {
  key: string;
  scope: string;
}

/** A passage of a file. */
export interface Anchor {
  path: string;
  text: string;
}

/** As it is sealed in the database. Times are milliseconds since 1970. */
export interface Fact extends Address {
  value: string;
  tier: Tier;
  kind: Kind;
  tags: string[];
  source?: string;
  private: boolean;
  createdAt: number;
  updatedAt: number;
  expiresAt?: number;
  /** Orders a key's versions: the clock, unless that would not pass the version or the forgetting before it. */
  stamp: number;
  /** Its place in the request that wrote it, which keeps a source's order on another machine. */
  place: number;
  /** How many syncs had begun when it was written. Absent if it was not written on this machine. */
  round?: number;
  /** Stays on this machine, like its path. */
  anchor?: Anchor;
  candidate?: true;
  /** What only its tier knows, such as an asset or transaction id. Shown with the fact. */
  extra?: Record<string, string | number>;
}

export interface Superseded {
  fact: Fact;
  supersededAt: number;
}

export function isLocal(tier: Tier): boolean {
  return LOCAL_TIERS.some((local) => local === tier);
}

export function isChain(tier: Tier | undefined): tier is ChainTier {
  return tier !== undefined && !isLocal(tier);
}

/** Whether `memory_sync` carries it. */
export function isShared(fact: Pick<Fact, "tier" | "private">): boolean {
  return fact.tier === "durable" && !fact.private;
}

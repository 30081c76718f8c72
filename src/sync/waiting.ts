// The versions that wait for the vault, and their bounds.
import { randomHex } from "../crypto/hash.js";
import { MAX_DOCUMENTS_BYTES } from "../limits.js";
import { expired } from "../repository/retention.js";
import { differing, type Files, losesText, NO_FILES } from "./files.js";
import { lastSeen, type State, type Version } from "./state.js";

const RETENTION = { keep: 50, daily: 14, weekly: 8, monthly: 12, sparesGuardPins: true };
const MAX_VERSIONS = 200;

export type Circumstances = Pick<Version, "at" | "origin" | "message">;

/** The state with `files` as its newest version, unless it is that already. */
export function withVersion(state: State, files: Files, circumstances: Circumstances): State {
  const [last, previous] = [state.waiting.at(-1), lastSeen(state)];
  const changed = differing(previous, files);
  if (changed.length === 0) return state;
  const isLost = (name: string): boolean => losesText(previous, files, name);
  const earlier = last ? state.waiting.with(-1, { ...last, fleeting: changed.some(isLost) }) : [];
  return { ...state, waiting: [...earlier, { ...circumstances, files, token: randomHex(6) }] };
}

/**
 * Thins as history is thinned, and spares a version whose text was wiped as the guard would. Past the bounds those go
 * too, evenly. The newest stays, and so do the last that were sent, whose tokens may be in the vault.
 */
export function thinned({ base = NO_FILES, waiting }: State): Version[] {
  const needed = new Set([waiting.at(-1), ...waiting.filter(({ sent }) => sent).slice(-2)]);
  const candidates = waiting.toReversed().map((version) => ({
    version,
    createdAt: version.at,
    pin: version.fleeting || needed.has(version) ? { kind: "document" as const } : undefined,
  }));
  const gone = new Set(expired(candidates, RETENTION).map(({ version }) => version));
  let kept = waiting.filter((version) => !gone.has(version));
  while (kept.length > needed.size && (kept.length > MAX_VERSIONS || weightOf(base, kept) > MAX_DOCUMENTS_BYTES)) {
    const spare = kept.filter((version) => !needed.has(version));
    const olderHalf = spare.slice(0, Math.ceil(spare.length / 2));
    const dropped = new Set(olderHalf.filter((_, index) => index % 2 === 0));
    kept = kept.filter((version) => !dropped.has(version));
  }
  return kept;
}

/** What holding the versions in memory takes, beyond the base. */
function weightOf(base: Files, versions: Version[]): number {
  let total = 0;
  for (const [index, { files }] of versions.entries()) {
    for (const name of differing(versions[index - 1]?.files ?? base, files)) {
      total += files.texts.get(name)?.size ?? 0;
    }
  }
  return total;
}

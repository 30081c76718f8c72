import { quote } from "../../../errors.js";
import { TAIL_BYTES } from "../../../format/v2/files.js";
import { roomLeft } from "../../../vault/port.js";
import { type BasePolicy, storedRatio } from "../appender.js";
import { collect } from "../garbage/collect.js";
import { holdsDead } from "../garbage/rewrite.js";
import type { History, Step } from "../history.js";
import type { Prepared } from "../prepare.js";
import type { Session } from "../session.js";
import { compactOne, fitsTwice, freeSomething, vaultFull } from "./cleanups.js";

/*
 * Dead bytes in a chain can be freed only by writing a new base beside the old one. A vault that has no room for
 * that is jammed for good, so each backup makes sure that it leaves the room, or uses it while it is there.
 */

/** How far the size of a base may be from its estimate. */
const [UNDER, OVER] = [0.9, 1.04];

export interface Encoding {
  step: Step;
  earlierIds: string[];
  prepared: Prepared;
}

export interface Candidate {
  encode(policy: BasePolicy): Promise<Encoding>;
  /** It cannot build on the newest snapshot. */
  mustBeBase: boolean;
  byteSize: number;
}

/** Fits one backup into the vault, over however many attempts that takes. */
export class Fitter {
  #rebased = false;
  #released = false;

  constructor(
    private readonly session: Session,
    private readonly keep: number | undefined,
  ) {}

  /** The encoding to commit, or "again" after freeing something. */
  async fit(
    history: History,
    { encode, mustBeBase, byteSize }: Candidate,
  ): Promise<(Encoding & { nearlyFull?: string }) | "again"> {
    const { session, keep } = this;
    const usage = await session.usage();
    const [quota, room] = [usage?.quota_bytes || Infinity, roomLeft(usage)];
    const chain = history.chains.at(-1) ?? [];
    const base = byteSize * storedRatio(history, chain);
    // A rebase also rewrites the run in which the oldest live snapshot stands.
    const margin = base * (OVER - 1) + Math.min(2 * TAIL_BYTES, quota / 12);

    let chosen = await encode(mustBeBase ? "always" : "auto");
    if (!mustBeBase && chain.length > 0 && chosen.prepared.needed > room) chosen = await encode("avoid");
    const left = room - chosen.prepared.needed;
    if (!chosen.step.record.base && left < base + margin) {
      const fitsNow = room >= base * UNDER;
      const freeable = left + history.storedBytes(history.chains.slice(0, -1).flat());
      if (fitsNow && (await collect(session)) > 0) return "again";
      if (
        (await deadBytes(history, base)) > margin / 4 &&
        (await this.#rebase(fitsNow, freeable < base + margin, base))
      )
        return "again";
      // A new chain also moves the tail into a pack, and by the next backup the tail will have grown.
      const lastChance = freeable < base * OVER + history.reading.tailBytes + chosen.prepared.needed;
      if (fitsNow && lastChance && fitsTwice(base, quota) && history.storedBytes(chain) > base + margin) {
        // A new chain leaves the vault nearly full, but pruning can then drop the old one whole.
        const fresh = await encode("always");
        if (fresh.prepared.needed <= room) chosen = fresh;
      }
    }

    const { needed } = chosen.prepared;
    if (needed > room) {
      if (await freeSomething(session, needed, keep)) return "again";
      throw vaultFull(history.label, needed, room, `prune old snapshots, or pass ${keep ? "a lower " : ""}prune_keep`);
    }
    const nearlyFull = (message: string) => ({ ...chosen, nearlyFull: message });
    if (!fitsTwice(chosen.step.record.base ? needed : base, quota)) {
      const problem = `${quote(history.label)} takes nearly half of the vault or more, so pruning may find no room to work in.`;
      return nearlyFull(`${problem} Back up less, or use a larger vault.`);
    }
    // With prune_keep a full vault is routine, unless a new chain had to fill it.
    const filling = (keep === undefined || chosen.step.record.base) && room - needed < quota / 20;
    return filling ? nearlyFull("Less than a twentieth of the vault is free. Keep fewer snapshots.") : chosen;
  }

  /** Each step is tried once a backup, as it is dear. */
  async #rebase(fitsNow: boolean, lastChance: boolean, base: number): Promise<boolean> {
    if (fitsNow && !this.#rebased) {
      this.#rebased = true;
      if (await compactOne(this.session)) return true;
      // The changes between the guard's pins must be rewritten too, and may be what does not fit.
      if (lastChance && this.keep !== undefined && (await compactOne(this.session, this.keep))) return true;
    }
    if (!lastChance || this.#released || this.keep === undefined) return false;
    // Older chains that only the guard's pins hold give way now: later, even their room would not be enough.
    this.#released = true;
    this.#rebased = false;
    return freeSomething(this.session, base, this.keep + 1);
  }
}

/** The stored bytes that rebasing the newest chain onto its oldest live snapshot would free, roughly. */
async function deadBytes(history: History, base: number): Promise<number> {
  const chain = history.chains.at(-1) ?? [];
  if (!holdsDead(history.root, chain)) return 0;
  let liveBytes = base;
  for (const section of chain) {
    const changes = (await history.records(section)).filter((record) => !record.base && history.live.has(record.seq));
    liveBytes += changes.reduce((total, { bytes }) => total + bytes.length, 0) * storedRatio(history, [section]);
  }
  return history.storedBytes(chain) - liveBytes;
}

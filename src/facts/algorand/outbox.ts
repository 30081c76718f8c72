import type { ChainTier } from "../fact.js";
import type { Mirror } from "./mirror.js";

/** One change to one key. A null value removes it. */
export interface Step {
  key: string;
  tier: ChainTier;
  value: string | null;
  time: number;
  /** The asset to update or destroy. */
  assetId?: string;
}

/** A signed group whose fate is not known yet. */
export interface Parcel {
  /** The mirror's id when it was signed. */
  chainId: string;
  txid: string;
  /** Base64. */
  signed: string;
  lastValid: number;
  /** Each with the id of its first transaction. */
  steps: (Step & { txid: string })[];
}

const OUTBOX = "chain outbox";

/** Parcels are on the disk before they are sent, so that after a crash they are asked after, not signed again. */
export class Outbox {
  constructor(
    private readonly mirror: Mirror,
    private readonly chainId: string,
  ) {}

  parcels(): Parcel[] {
    return this.#all().filter(({ chainId }) => chainId === this.chainId);
  }

  /** Call it while writing. */
  add(parcel: Omit<Parcel, "chainId">): Parcel {
    const added = { ...parcel, chainId: this.chainId };
    this.mirror.write(OUTBOX, [...this.#all(), added]);
    // From here on these keys may be on the chain, which a local forget has to know.
    for (const { key } of parcel.steps) this.mirror.save(this.mirror.stateOf(key));
    return added;
  }

  /** Call it while writing. */
  remove({ txid }: Parcel): void {
    this.mirror.write(
      OUTBOX,
      this.#all().filter((parcel) => parcel.txid !== txid),
    );
  }

  #all(): Parcel[] {
    return this.mirror.read<Parcel[]>(OUTBOX) ?? [];
  }
}

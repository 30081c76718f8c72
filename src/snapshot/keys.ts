import type { Settings } from "../config.js";
import { type Signature, type Signer, signerFromSeed, verifyForeign } from "../crypto/signing.js";
import { ColonyMemoryError, type Warn } from "../errors.js";

/** Something stored, and its signature if it has one. */
export interface Claim {
  /** How a message calls it, capitalised. */
  subject: string;
  signature: Signature | null | undefined;
  text(): string;
}

/** What this process signs with, and whose signatures it accepts. */
export class Keys {
  readonly signer: Signer | undefined;
  /** Whether untrusted data is refused, rather than warned about. */
  readonly enforced: boolean;
  readonly #trusted: Set<string>;

  constructor({ signingSeed, trust }: Pick<Settings, "signingSeed" | "trust">) {
    this.signer = signingSeed && signerFromSeed(signingSeed);
    this.enforced = trust.length > 0;
    this.#trusted = new Set(this.signer ? [...trust, this.signer.did] : trust);
  }

  /** Whether a trusted key signed it. Throws if its signature is false. */
  async isTrusted({ subject, signature, text }: Claim): Promise<boolean> {
    if (!signature) return false;
    const own = signature.key_id === this.signer?.did ? this.signer : undefined;
    if (own ? own.verify(text(), signature) : await verifyForeign(text(), signature)) {
      return this.#trusted.has(signature.key_id);
    }
    const advice = "It was changed after it was signed; restore an earlier snapshot.";
    throw new ColonyMemoryError("SIGNATURE_INVALID", `${subject} does not match its signature. ${advice}`);
  }

  /** Refuses an untrusted claim where trust is enforced, and warns where we merely sign our own. */
  async check(claim: Claim, warn: Warn): Promise<void> {
    if (await this.isTrusted(claim)) return;
    const { subject, signature } = claim;
    const problem = signature ? `${subject} is signed by ${signature.key_id}, not by us.` : `${subject} is not signed.`;
    if (this.enforced) {
      const advice = signature
        ? "If you trust that key, add it to COLONY_MEMORY_TRUST."
        : "Only signed data is trusted.";
      throw new ColonyMemoryError("UNTRUSTED_SIGNER", `${problem} ${advice}`);
    }
    if (this.signer) warn("UNTRUSTED_SIGNER", `${problem} Set COLONY_MEMORY_TRUST to refuse such snapshots.`);
  }

  /** Writing what we would then refuse to restore would be a failure that looks like success. */
  checkCanWrite(): void {
    if (!this.enforced || this.signer) return;
    throw new ColonyMemoryError(
      "INVALID_CONFIG",
      "COLONY_MEMORY_TRUST accepts only signed data, and there is no key to sign with. Set COLONY_MEMORY_SIGNING_SEED.",
    );
  }
}

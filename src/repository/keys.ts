import { hkdfSync } from "node:crypto";
import type { Settings } from "../config/settings.js";
import type { Cipher } from "../crypto/age.js";
import { type Signature, type Signer, signerFromSeed, verifyForeign } from "../crypto/signing.js";
import { ColonyMemoryError, type Warn } from "../errors.js";

/** Something stored, and its signature if it has one. */
export interface Claim {
  /** How a message calls it, capitalised. */
  subject: string;
  signature: Signature | null | undefined;
  text(): string;
  /** Earlier signers, for whom a trusted root vouches. */
  vouched?: string[];
}

type KeySettings = Pick<Settings, "signingSeed" | "secret" | "recipients" | "trust">;

/** Part of format 2: changing it would disown every snapshot signed so far. */
const SIGNING_KEY_INFO = "colony-memory/2 signing key";

export function enforcesTrust({ trust, secret }: KeySettings): boolean {
  return trust.length > 0 || secret !== undefined;
}

/** What this process signs with, and whose signatures it accepts. */
export class Keys {
  readonly signer: Signer | undefined;
  /** Whether untrusted data is refused, rather than warned about. */
  readonly enforced: boolean;
  /** The key that was derived from a secret that is being replaced. */
  readonly retiredDid: string | undefined;
  readonly #own: Signer[];
  readonly #trusted: Set<string>;

  /** `retired` is a secret that is being replaced: it still decrypts, and what it signed is still trusted. */
  static async load(settings: KeySettings, retired?: string): Promise<Keys> {
    const { secret, recipients } = settings;
    if (!secret) return new Keys(settings, undefined, []);
    const secrets = retired && retired !== secret ? [secret, retired] : [secret];
    const { Cipher } = await import("../crypto/age.js");
    return new Keys(settings, await Cipher.open(secrets, recipients), secrets);
  }

  private constructor(
    private readonly settings: KeySettings,
    /** Present when a secret is set. */
    readonly cipher: Cipher | undefined,
    secrets: string[],
  ) {
    const derived = secrets.map((secret) => Buffer.from(hkdfSync("sha256", secret, "", SIGNING_KEY_INFO, 32)));
    this.#own = [...(settings.signingSeed ? [settings.signingSeed] : []), ...derived].map(signerFromSeed);
    this.signer = this.#own[0];
    this.retiredDid = secrets.length > 1 ? this.#own.at(-1)?.did : undefined;
    this.enforced = enforcesTrust(settings);
    this.#trusted = new Set([...settings.trust, ...this.#own.map((signer) => signer.did)]);
  }

  /** Whether a trusted key signed it. Throws if its signature is false. */
  async isTrusted({ subject, signature, text, vouched }: Claim): Promise<boolean> {
    if (!signature) return false;
    const own = this.#own.find((signer) => signer.did === signature.key_id);
    if (own ? own.verify(text(), signature) : await verifyForeign(text(), signature)) {
      return this.#trusted.has(signature.key_id) || (vouched?.includes(signature.key_id) ?? false);
    }
    const advice = "It was changed after it was signed. Run verify, or restore an earlier snapshot.";
    throw new ColonyMemoryError("SIGNATURE_INVALID", `${subject} does not match its signature. ${advice}`);
  }

  /** Refuses an untrusted claim where trust is enforced, and warns where we merely sign. True if trusted. */
  async check(claim: Claim, warn: Warn): Promise<boolean> {
    if (await this.isTrusted(claim)) return true;
    const { subject, signature } = claim;
    const problem = signature ? `${subject} is signed by ${signature.key_id}, not by us.` : `${subject} is not signed.`;
    if (this.enforced) {
      const advice = signature
        ? "If you trust that key, add it to COLONY_MEMORY_TRUST."
        : "If it is your own, from before you signed, run `colony-memory migrate --adopt`.";
      throw new ColonyMemoryError("UNTRUSTED_SIGNER", `${problem} ${advice}`);
    }
    if (this.signer) warn("UNTRUSTED_SIGNER", `${problem} Set COLONY_MEMORY_TRUST to refuse such snapshots.`);
    return false;
  }

  /** Writing what we would then refuse to restore would be a failure that looks like success. */
  checkCanWrite(): void {
    if (this.settings.recipients.length > 0 && !this.cipher) {
      const problem = "COLONY_MEMORY_RECIPIENTS asks for encryption, which needs COLONY_MEMORY_SECRET too.";
      throw new ColonyMemoryError("MISSING_SECRET", `${problem} Make one with \`colony-memory keygen\`.`);
    }
    if (!this.enforced || this.signer) return;
    throw new ColonyMemoryError(
      "INVALID_CONFIG",
      "COLONY_MEMORY_TRUST accepts only signed data, and there is no key to sign with. Set COLONY_MEMORY_SIGNING_SEED.",
    );
  }
}

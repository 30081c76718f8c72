import { sign, verify } from "node:crypto";
import { base58btc } from "multiformats/bases/base58";
import { bestEffort } from "../errors.js";
import { privateKeyFrom, rawPublicKey } from "./raw-keys.js";

const DID_PREFIX = "did:key:";
/** The multicodec of an ed25519 public key. */
const ED25519 = Buffer.from([0xed, 0x01]);
const DID_KEY_LENGTH = 56;

export interface Signature {
  alg: string;
  key_id: string;
  sig: string;
}

export interface Signer {
  did: string;
  sign(message: string): Signature;
  verify(message: string, signature: Signature): boolean;
}

/** Our own key is on the hot path, so it uses Node's ed25519, which costs nothing to load. */
export function signerFromSeed(seed: Uint8Array): Signer {
  const privateKey = privateKeyFrom("Ed25519", seed);
  const did = toDidKey(rawPublicKey(privateKey));
  return {
    did,
    sign: (message) => ({
      alg: "ed25519",
      key_id: did,
      sig: sign(null, Buffer.from(message), privateKey).toString("base64url"),
    }),
    verify: (message, signature) => {
      const bytes = signatureBytes(signature);
      return bytes !== null && verify(null, Buffer.from(message), privateKey, bytes);
    },
  };
}

/** Anyone else's key gets noble's strict RFC 8032 check, which also refuses small-order keys. */
export async function verifyForeign(message: string, signature: Signature): Promise<boolean> {
  const publicKey = fromDidKey(signature.key_id);
  const bytes = signatureBytes(signature);
  if (!publicKey || !bytes) return false;
  const [ed25519, { sha512 }] = await Promise.all([import("@noble/ed25519"), import("@noble/hashes/sha2.js")]);
  ed25519.hashes.sha512 = sha512;
  return ed25519.verify(bytes, Buffer.from(message), publicKey, { zip215: false });
}

function signatureBytes({ alg, sig }: Signature): Buffer | null {
  return alg === "ed25519" && /^[\w-]{86}(==)?$/.test(sig) ? Buffer.from(sig, "base64url") : null;
}

function toDidKey(publicKey: Uint8Array): string {
  return DID_PREFIX + base58btc.encode(Buffer.concat([ED25519, publicKey]));
}

/** The public key, or null if this is no ed25519 did:key. */
function fromDidKey(did: string): Uint8Array | null {
  if (did.length !== DID_KEY_LENGTH || !did.startsWith(DID_PREFIX)) return null;
  const bytes = bestEffort(() => base58btc.decode(did.slice(DID_PREFIX.length)));
  return bytes?.length === 34 && ED25519.equals(bytes.subarray(0, 2)) ? bytes.subarray(2) : null;
}

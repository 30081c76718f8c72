import { base58btc } from "multiformats/bases/base58";

const PREFIX = "did:key:";
/** The multicodec of an ed25519 public key. */
const ED25519 = Buffer.from([0xed, 0x01]);
const DID_KEY_LENGTH = 56;

export function toDidKey(publicKey: Uint8Array): string {
  return PREFIX + base58btc.encode(Buffer.concat([ED25519, publicKey]));
}

/** The public key, or null if this is no ed25519 did:key. */
export function fromDidKey(did: string): Uint8Array | null {
  if (did.length !== DID_KEY_LENGTH || !did.startsWith(PREFIX)) return null;
  try {
    const bytes = base58btc.decode(did.slice(PREFIX.length));
    return bytes.length === 34 && ED25519.equals(bytes.subarray(0, 2)) ? bytes.subarray(2) : null;
  } catch {
    return null;
  }
}

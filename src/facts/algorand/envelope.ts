import {
  createCipheriv,
  createDecipheriv,
  createPublicKey,
  diffieHellman,
  hkdfSync,
  type KeyObject,
  randomBytes,
} from "node:crypto";
import { privateKeyFrom, rawPublicKey } from "../../crypto/raw-keys.js";
import { parseObject } from "../../format/json.js";

// AlgoChat's version 1 envelope, addressed to oneself: version, protocol, sender key, one-time key, nonce,
// the wrapped content key, and the ciphertext.

const HEAD = Buffer.from([1, 1]);
const [SENDER_AT, ONE_TIME_AT, NONCE_AT, WRAPPED_AT, BODY_AT] = [2, 34, 66, 78, 126];
const TAG_BYTES = 16;
const OVERHEAD_BYTES = BODY_AT + TAG_BYTES;

/** Seals and opens values with an identity's X25519 key. */
export class Envelopes {
  readonly publicKey: Buffer;
  readonly #privateKey: KeyObject;

  constructor(privateKey: Buffer) {
    this.#privateKey = privateKeyFrom("X25519", privateKey);
    this.publicKey = rawPublicKey(this.#privateKey);
  }

  /** Base64. Only a test vector gives its own one-time key and nonce. */
  seal(plain: string, oneTimeKey: Buffer = randomBytes(32), nonce: Buffer = randomBytes(12)): string {
    const own = this.publicKey;
    const oneTime = privateKeyFrom("X25519", oneTimeKey);
    const salt = rawPublicKey(oneTime);
    const shared = agree(oneTime, own);
    const contentKey = derive(shared, salt, "AlgoChatV1", own, own);
    const wrapped = encrypt(derive(shared, salt, "AlgoChatV1-SenderKey", own), nonce, contentKey);
    const body = encrypt(contentKey, nonce, Buffer.from(plain));
    return Buffer.concat([HEAD, own, salt, nonce, wrapped, body]).toString("base64");
  }

  /** Null if it is damaged, or sealed for another key. */
  open(envelope: string): string | null {
    const bytes = Buffer.from(envelope, "base64");
    if (bytes.length < OVERHEAD_BYTES || !HEAD.equals(bytes.subarray(0, SENDER_AT))) return null;
    const own = this.publicKey;
    const sender = bytes.subarray(SENDER_AT, ONE_TIME_AT);
    const salt = bytes.subarray(ONE_TIME_AT, NONCE_AT);
    const nonce = bytes.subarray(NONCE_AT, WRAPPED_AT);
    try {
      // OpenSSL refuses a shared secret of zeros.
      const shared = agree(this.#privateKey, salt);
      const contentKey = sender.equals(own)
        ? decrypt(derive(shared, salt, "AlgoChatV1-SenderKey", own), nonce, bytes.subarray(WRAPPED_AT, BODY_AT))
        : derive(shared, salt, "AlgoChatV1", sender, own);
      return decrypt(contentKey, nonce, bytes.subarray(BODY_AT)).toString();
    } catch {
      return null;
    }
  }

  sealValue(value: string): string {
    return this.seal(shielded(value));
  }

  /** Takes off only a wrapping that `sealValue` would have put on, so JSON that fledge saved comes back whole. */
  openValue(envelope: string): string | null {
    const plain = this.open(envelope);
    const inner = plain?.startsWith('{"text":') ? parseObject(plain)?.text : undefined;
    return typeof inner === "string" && shielded(inner) === plain ? inner : plain;
  }
}

/** How many characters `sealValue` gives. */
export function sealedLength(value: string): number {
  return 4 * Math.ceil((Buffer.byteLength(shielded(value)) + OVERHEAD_BYTES) / 3);
}

/** fledge's reader drops a byte order mark and takes some JSON for a chat message. It unwraps `text` once. */
function shielded(value: string): string {
  const object = value.startsWith("{") ? parseObject(value) : null;
  const altered = value.startsWith("\ufeff") || typeof object?.text === "string" || object?.type === "key-publish";
  return altered ? JSON.stringify({ text: value }) : value;
}

function agree(privateKey: KeyObject, raw: Buffer): Buffer {
  const publicKey = createPublicKey({
    key: { kty: "OKP", crv: "X25519", x: raw.toString("base64url") },
    format: "jwk",
  });
  return diffieHellman({ privateKey, publicKey });
}

function derive(shared: Buffer, salt: Buffer, label: string, ...keys: Buffer[]): Buffer {
  return Buffer.from(hkdfSync("sha256", shared, salt, Buffer.concat([Buffer.from(label), ...keys]), 32));
}

function encrypt(key: Buffer, nonce: Buffer, plain: Buffer): Buffer {
  const cipher = createCipheriv("chacha20-poly1305", key, nonce, { authTagLength: TAG_BYTES });
  return Buffer.concat([cipher.update(plain), cipher.final(), cipher.getAuthTag()]);
}

function decrypt(key: Buffer, nonce: Buffer, sealed: Buffer): Buffer {
  const decipher = createDecipheriv("chacha20-poly1305", key, nonce, { authTagLength: TAG_BYTES });
  decipher.setAuthTag(sealed.subarray(-TAG_BYTES));
  return Buffer.concat([decipher.update(sealed.subarray(0, -TAG_BYTES)), decipher.final()]);
}

import { createCipheriv, createDecipheriv, createHmac, type Hmac, hkdfSync, randomBytes } from "node:crypto";

const NONCE_BYTES = 12;
const TAG_BYTES = 16;
const HASH_BYTES = 16;

/** Encryption and keyed hashes under one key. Its labels are part of the stored format. */
export class Sealer {
  readonly #cipherKey: Buffer;
  readonly #hashKey: Buffer;
  /** Random bytes not yet used. Asking for each nonce by itself takes as long as the sealing. */
  #nonces = Buffer.alloc(0);
  /** Many facts in a row have one scope and one source. */
  readonly #lastHashes = new Map<string, [text: string, hash: string]>();

  constructor(key: Buffer | string) {
    const keys = Buffer.from(hkdfSync("sha256", key, "", "colony-memory facts/1", 64));
    this.#cipherKey = keys.subarray(0, 32);
    this.#hashKey = keys.subarray(32);
  }

  /** Nonce, ChaCha20-Poly1305 ciphertext, tag. It opens only with the same `binding`. */
  seal(plain: Uint8Array | string, binding: string): Buffer {
    const bytes = typeof plain === "string" ? Buffer.from(plain) : plain;
    const nonce = this.#nonce();
    const cipher = createCipheriv("chacha20-poly1305", this.#cipherKey, nonce, { authTagLength: TAG_BYTES });
    cipher.setAAD(Buffer.from(binding), { plaintextLength: bytes.length });
    return Buffer.concat([nonce, cipher.update(bytes), cipher.final(), cipher.getAuthTag()]);
  }

  /** Null if it was damaged, or sealed for something else. */
  open(sealed: Buffer, binding: string): Buffer | null {
    try {
      const nonce = sealed.subarray(0, NONCE_BYTES);
      const body = sealed.subarray(NONCE_BYTES, -TAG_BYTES);
      const decipher = createDecipheriv("chacha20-poly1305", this.#cipherKey, nonce, { authTagLength: TAG_BYTES });
      decipher.setAAD(Buffer.from(binding), { plaintextLength: body.length });
      decipher.setAuthTag(sealed.subarray(-TAG_BYTES));
      const plain = decipher.update(body);
      decipher.final();
      return plain;
    } catch {
      return null;
    }
  }

  openJson<Value>(sealed: Buffer, binding: string): Value | null {
    const plain = this.open(sealed, binding);
    return plain && JSON.parse(plain.toString());
  }

  hash(purpose: "slot" | "name" | "scope" | "source" | "claim" | "check", text: string): string {
    const [lastText, lastHash] = this.#lastHashes.get(purpose) ?? [];
    if (lastHash && lastText === text) return lastHash;
    const keyed = this.#mac(purpose, text).toString("base64url", 0, HASH_BYTES);
    this.#lastHashes.set(purpose, [text, keyed]);
    return keyed;
  }

  /** The same for a long text, as UTF-8. */
  hashOfChunks(purpose: "check", chunks: Iterable<Buffer>): string {
    const hmac = this.#hmac(purpose, "");
    for (const chunk of chunks) hmac.update(chunk);
    return hmac.digest().toString("base64url", 0, HASH_BYTES);
  }

  /** 48 bits, which SQLite stores in six bytes. */
  number(purpose: "term" | "family" | "tag" | "mark", text: string): number {
    return this.#mac(purpose, text).readIntBE(0, 6);
  }

  #nonce(): Buffer {
    if (this.#nonces.length === 0) this.#nonces = randomBytes(NONCE_BYTES * 256);
    const nonce = this.#nonces.subarray(0, NONCE_BYTES);
    this.#nonces = this.#nonces.subarray(NONCE_BYTES);
    return nonce;
  }

  #mac(purpose: string, text: string): Buffer {
    // A digest that comes as a Buffer is allocated outside Node's pool, which takes half as long again.
    return Buffer.from(this.#hmac(purpose, text).digest("binary"), "binary");
  }

  #hmac(purpose: string, text: string): Hmac {
    return createHmac("sha256", this.#hashKey).update(`${purpose}\0${text}`);
  }
}

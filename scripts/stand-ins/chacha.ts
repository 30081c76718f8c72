import { createCipheriv, createDecipheriv } from "node:crypto";
import { release } from "../../src/release.js";

const TAG_BYTES = 16;

interface Aead {
  encrypt(plaintext: Uint8Array): Uint8Array;
  decrypt(sealed: Uint8Array): Uint8Array;
}

/** @noble/ciphers' function of this name, on Node's own cipher. */
export function chacha20poly1305(key: Uint8Array, nonce: Uint8Array): Aead {
  return {
    encrypt(plaintext) {
      const cipher = createCipheriv("chacha20-poly1305", key, nonce, { authTagLength: TAG_BYTES });
      const body = cipher.update(plaintext);
      const sealed = Buffer.concat([body, cipher.final(), cipher.getAuthTag()]);
      release(body);
      return sealed;
    },
    decrypt(sealed) {
      const decipher = createDecipheriv("chacha20-poly1305", key, nonce, { authTagLength: TAG_BYTES });
      const plaintext = decipher.setAuthTag(sealed.subarray(-TAG_BYTES)).update(sealed.subarray(0, -TAG_BYTES));
      decipher.final();
      return plaintext;
    },
  };
}

import { createPrivateKey, createPublicKey, type KeyObject } from "node:crypto";

/** What turns 32 raw bytes into PKCS#8 (RFC 8410). */
const PKCS8_PREFIX = { Ed25519: "302e020100300506032b657004220420", X25519: "302e020100300506032b656e04220420" };

export function privateKeyFrom(curve: keyof typeof PKCS8_PREFIX, secret: Uint8Array): KeyObject {
  try {
    // Many times faster than PKCS#8. Node works out the public half itself; a version that checks `x` throws.
    const key = { kty: "OKP", crv: curve, d: Buffer.from(secret).toString("base64url"), x: "" };
    return createPrivateKey({ key, format: "jwk" });
  } catch {
    const key = Buffer.concat([Buffer.from(PKCS8_PREFIX[curve], "hex"), secret]);
    return createPrivateKey({ key, format: "der", type: "pkcs8" });
  }
}

export function rawPublicKey(privateKey: KeyObject): Buffer {
  return Buffer.from(createPublicKey(privateKey).export({ format: "jwk" }).x ?? "", "base64url");
}

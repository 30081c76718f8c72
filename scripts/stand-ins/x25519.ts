import { createPublicKey, diffieHellman } from "node:crypto";
import { privateKeyFrom, rawPublicKey } from "../../src/crypto/raw-keys.js";

// age-encryption's x25519.js, without the detour through WebCrypto.

export async function scalarMult(scalar: Uint8Array, point: Uint8Array): Promise<Uint8Array> {
  const key = { kty: "OKP", crv: "X25519", x: Buffer.from(point).toString("base64url") };
  return diffieHellman({
    privateKey: privateKeyFrom("X25519", scalar),
    publicKey: createPublicKey({ key, format: "jwk" }),
  });
}

export async function scalarMultBase(scalar: Uint8Array): Promise<Uint8Array> {
  return rawPublicKey(privateKeyFrom("X25519", scalar));
}

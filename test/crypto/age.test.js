// age's published test vectors (C2SP/CCTV), against the cipher as it is built: with two primitives replaced.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { inflateSync } from "node:zlib";
import * as published from "cctv-age";
import { build } from "esbuild";
import { standIns } from "../../scripts/bundle-source.ts";
import { temporaryFolder } from "../support/agent.js";

const outfile = join(temporaryFolder(), "age.mjs");
const { metafile } = await build({
  entryPoints: ["src/crypto/age.ts"],
  bundle: true,
  platform: "node",
  format: "esm",
  plugins: [standIns],
  metafile: true,
  outfile,
});
const { Cipher, generateSecret } = await import(pathToFileURL(outfile));

const vectors = Object.entries(published).map(([name, content]) => {
  const bytes = Buffer.from(content);
  const end = bytes.indexOf("\n\n");
  const fields = String(bytes.subarray(0, end))
    .split("\n")
    .map((line) => line.split(": "));
  const { expect, payload, compressed, armored } = Object.fromEntries(fields);
  const secrets = fields.flatMap(([key, value]) =>
    key === "identity" && /^AGE-SECRET-KEY-1/.test(value) ? value : [],
  );
  const file = compressed ? inflateSync(bytes.subarray(end + 2)) : bytes.subarray(end + 2);
  return { name, expect, payload, secrets, file, ours: secrets.length > 0 && !armored };
});

test("the vectors meet the replaced primitives", () => {
  const inputs = Object.keys(metafile.inputs).join("\n");
  assert.match(inputs, /stand-ins\/chacha\.ts/);
  assert.match(inputs, /stand-ins\/x25519\.ts/);
  assert.doesNotMatch(inputs, /@noble\/ciphers|age-encryption\/dist\/x25519/);
});

for (const outcome of ["success", "no match", "HMAC failure", "header failure", "payload failure"]) {
  test(`X25519 vectors that expect ${outcome}`, async (t) => {
    const chosen = vectors.filter(({ ours, expect }) => ours && expect === outcome);
    assert.ok(chosen.length > 0);
    t.diagnostic(`${chosen.length} vectors`);
    for (const { name, payload, secrets, file } of chosen) {
      const opened = await (await Cipher.open(secrets)).decrypt(file);
      const digest = opened && createHash("sha256").update(opened).digest("hex");
      assert.equal(digest, outcome === "success" ? payload : null, name);
    }
  });
}

test("what we never write does not open: armour, passphrases and post-quantum keys", async (t) => {
  const others = vectors.filter(({ ours }) => !ours);
  assert.ok(others.length > 0);
  t.diagnostic(`${others.length} vectors`);
  for (const { name, secrets, file } of others) {
    assert.equal(await (await Cipher.open([...secrets, await generateSecret()])).decrypt(file), null, name);
  }
});

import assert from "node:assert/strict";
import { test } from "node:test";
import { signerFromSeed } from "../../src/crypto/signing.ts";
import { digestOf } from "../../src/format/canonical.ts";
import { signedText } from "../../src/format/v1/manifest.ts";
import { storedLabel } from "../../src/repository/label-name.ts";
import { FolderVault } from "../../src/vault/folder.ts";
import { colonyAgent, fixture, localAgent } from "../support/agent.js";
import { canonicalText } from "../support/canonical.js";

const vectors = fixture("format-1.json");

/** A result may carry more fields than a vector shows. */
function shown(actual, expected) {
  if (Array.isArray(actual)) return actual.map((item, index) => shown(item, expected[index]));
  if (!actual?.snapshot_id || !expected) return actual;
  return Object.fromEntries(Object.keys(expected).map((key) => [key, actual[key]]));
}

test("labels", () => {
  for (const { given, stored } of vectors.labels)
    assert.equal(
      storedLabel(given, "read", () => {}),
      stored,
    );
});

test("canonical JSON", () => {
  const documents = new Map(Object.entries(vectors.canonical.documents));
  assert.equal(canonicalText(documents), vectors.canonical.json);
  assert.equal(digestOf(documents).plaintext_sha256, vectors.canonical.sha256);
});

test("signature", () => {
  const signer = signerFromSeed(Buffer.from(vectors.signing_seed_hex, "hex"));
  const text = signedText(JSON.parse(vectors.signature.signed_text));
  assert.equal(text, vectors.signature.signed_text);
  assert.deepEqual(signer.sign(text), { alg: "ed25519", key_id: vectors.did_key, sig: vectors.signature.sig });
});

for (const { name, files, checks } of vectors.vaults) {
  test(`vault ${name}, on Colony and in a folder`, async (t) => {
    const { colony, agent: remote } = await colonyAgent(t, {}, { pageSize: 4 });
    const local = localAgent();
    for (const [file, content] of Object.entries(files)) {
      colony.store(file, content);
      await new FolderVault(local.env.COLONY_MEMORY_VAULT).put(file, content);
    }
    for (const { request, result, error } of checks) {
      for (const answer of await Promise.all([remote.ask(request), local.ask(request)])) {
        assert.equal(answer.error?.code, error);
        assert.deepEqual(shown(answer.result, result), result);
      }
    }
    assert.deepEqual(colony.writes, []);
  });
}

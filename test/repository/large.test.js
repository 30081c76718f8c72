import assert from "node:assert/strict";
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { identityToRecipient } from "age-encryption";
import { generateSecret } from "../../src/crypto/age.ts";
import { sha256Hex } from "../../src/crypto/hash.ts";
import { findEdit } from "../../src/format/v2/delta.ts";
import { MB } from "../../src/limits.ts";
import { Spool } from "../../src/repository/local/spool.ts";
import { Text } from "../../src/text/text.ts";
import { localAgent, noise, temporaryFolder } from "../support/agent.js";
import { folderOf, inBothFormats, memory } from "../support/folders.js";
import { ROOT_FILE } from "../support/inspect.js";

test("a spool gives every pack back and leaves no file, even where it can make none", () => {
  const folder = temporaryFolder();
  const blocked = join(temporaryFolder(), "file");
  writeFileSync(blocked, "");
  const contents = Array.from({ length: 16 }, (_, at) => noise(1024, at).repeat(1024));
  for (const spool of [new Spool(folder), new Spool(blocked)]) {
    for (const content of contents) spool.add({ name: "pack", size: MB, sha256: sha256Hex(content) }, content);
    assert.ok(spool.packs.every((pack, at) => pack.read() === contents[at]));
  }
  assert.deepEqual(readdirSync(folder), []);
});

test("a spooled pack that does not match its hash is not handed on", () => {
  const spool = new Spool(temporaryFolder());
  for (const content of ["x".repeat(12 * MB), "changed"]) {
    spool.add({ name: "pack", size: content.length, sha256: sha256Hex("written") }, content);
  }
  assert.throws(() => spool.packs[1].read(), { code: "FILE_ERROR" });
});

test("a history of several chains is encrypted, and then rekeyed, whole", async () => {
  const agent = localAgent();
  const keys = folderOf({ first: await generateSecret(), next: await generateSecret() });
  const versions = [0, 1, 2].map((version) => ({ "a.md": noise(200_000, version) }));
  const ids = [];
  for (const documents of versions) ids.push((await agent.backup(documents)).snapshot_id);
  const encrypted = agent.with({ COLONY_MEMORY_SECRET_FILE: join(keys, "first") });
  assert.equal((await encrypted.command(["migrate", "--adopt"])).code, 0);
  assert.equal((await encrypted.command(["rekey", "--new-secret-file", join(keys, "next")])).code, 0);
  const reader = agent.elsewhere({ COLONY_MEMORY_SECRET_FILE: join(keys, "next") });
  for (const [at, snapshot_id] of ids.entries()) assert.deepEqual(await reader.restore({ snapshot_id }), versions[at]);
});

test("a large text is patched if half of it stays", () => {
  const [kept, old, other] = ["kept", "old", "other"].map((seed) => noise(150_000, seed));
  const kindOf = (text) => findEdit(new Text(kept + old), new Text(text)).kind;
  assert.deepEqual([kindOf(other + kept), kindOf(other + other)], ["patch", "splice"]);
});

inBothFormats("a lack of memory is not taken for damage, and a repair then drops nothing", async (format, t) => {
  const { store, fails, ok } = memory();
  const documents = { "a.md": noise(1000).repeat(3000) };
  await store(documents, { format });
  const { allocUnsafe } = Buffer;
  const refusing = t.mock.method(Buffer, "allocUnsafe", (size) => {
    if (size > MB && /zlib/.test(new Error().stack)) throw new RangeError("Array buffer allocation failed");
    return allocUnsafe(size);
  });
  await fails("verify", { repair: true }, "INTERNAL_ERROR", /ran out of memory/);
  refusing.mock.restore();
  assert.deepEqual(await ok("restore"), documents);
});

test("chains that a repair packs ahead are encrypted for every recipient of the root", async () => {
  const [ours, theirs] = [await generateSecret(), await generateSecret()];
  const agent = localAgent({ COLONY_MEMORY_SECRET: ours });
  const root = join(agent.env.COLONY_MEMORY_VAULT, ROOT_FILE);
  const writer = agent.with({ COLONY_MEMORY_RECIPIENTS: await identityToRecipient(theirs) });
  const versions = [0, 1, 2].map((version) => ({ "a.md": noise(1000, version).repeat(9000) }));
  const ids = [(await writer.backup(versions[0])).snapshot_id];
  const firstRoot = readFileSync(root);
  for (const documents of versions.slice(1)) ids.push((await writer.backup(documents)).snapshot_id);
  for (const harm of [() => writeFileSync(root, firstRoot), () => rmSync(root)]) {
    harm();
    const { code, stdout, stderr } = await agent.command(["verify", "--repair", "--accept-rollback"]);
    assert.equal(code, 0, stderr);
    assert.deepEqual(JSON.parse(stdout).lost, []);
    const reader = agent.elsewhere({ COLONY_MEMORY_SECRET: theirs });
    for (const [at, id] of ids.entries()) {
      const restored = await reader.command(["restore", "--snapshot-id", id, "--no-verify"]);
      assert.ok(restored.stdout.includes(versions[at]["a.md"]), restored.stderr);
    }
  }
});

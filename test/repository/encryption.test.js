import assert from "node:assert/strict";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gunzipSync, gzipSync } from "node:zlib";
import { Cipher, generateSecret } from "../../src/crypto/age.ts";
import { colonyAgent, localAgent, noise, warningCodes } from "../support/agent.js";
import { damage, everythingIn, packNames, ROOT_FILE, wrapped } from "../support/inspect.js";
import { crashingAt, logged, MemoryVault, machine } from "../support/memory-vault.js";

const [secret, otherSecret] = [await generateSecret(), await generateSecret()];
const otherRecipient = (await Cipher.open([otherSecret])).recipient;
const documents = { "private-name.md": "private text", large: noise(150_000) };
const RESTORE = { action: "restore" };
const BACKUP = { action: "backup", documents };
const operator = (options, more) => machine(options, { caller: "command", ...more });
const didOf = async (options) => (await machine(options).ok(undefined, { action: "identity" })).did_key;

async function encrypted() {
  const vault = new MemoryVault();
  const me = machine({ secret });
  const first = await me.backup(vault, documents, { message: "private message" });
  await me.backup(vault, { ...documents, more: "private too" });
  return { vault, me, first };
}

/** Edits an encrypted root's lines. Anyone who knows the public key can encrypt one. */
async function rewriteRoot(vault, change) {
  const cipher = await Cipher.open([secret]);
  const text = gunzipSync(
    await cipher.decrypt(Buffer.from(JSON.parse(vault.files.get(ROOT_FILE).content).data, "base64")),
  );
  await vault.put(ROOT_FILE, wrapped(await cipher.encrypt(gzipSync(change(text.toString()))), "gzip+age"));
}

test("no vault file and no local file shows a name, a text, a hash or the secret", async () => {
  const { vault, me, first } = await encrypted();
  assert.deepEqual([first.encrypted, first.issuer], [true, await didOf({ secret })]);
  const other = machine({ secret });
  assert.deepEqual(await other.restore(vault, { snapshot_id: first.snapshot_id }), documents);
  const hidden = ["private", documents.large.slice(0, 30), first.plaintext_sha256.slice(7, 27), secret.slice(16)];
  const plain = new MemoryVault();
  await machine().backup(plain, documents);
  assert.deepEqual(
    hidden.map((text) => everythingIn(plain).includes(text)),
    [true, true, true, false],
  );
  for (const text of hidden) assert.ok(!everythingIn(vault, me.home, other.home).includes(text));
});

test("a missing or wrong secret is named, writes nothing, and hides no other label", async () => {
  const { vault: store } = await encrypted();
  for (const [options, code] of [
    [{}, "MISSING_SECRET"],
    [{ secret: otherSecret }, "DECRYPTION_FAILED"],
  ]) {
    const copy = store.clone();
    const stranger = machine(options);
    await stranger.backup(copy, { a: "" }, { label: "mine" });
    const { vault, writes } = logged(copy);
    const others = ["prune", "latest", "migrate", "pin"].map((action) => ({ action }));
    for (const request of [RESTORE, BACKUP, { action: "verify", label: "default", repair: true }, ...others]) {
      await stranger.fails(vault, request, code);
    }
    const answer = await stranger.ask(vault, { action: "list_snapshots" });
    assert.deepEqual([answer.result.map(({ label }) => label), warningCodes(answer)], [["mine"], [code]]);
    await copy.remove(ROOT_FILE);
    await stranger.fails(vault, { action: "verify", label: "default", repair: true }, code);
    assert.deepEqual(writes(), []);
  }
});

test("a flipped byte anywhere is refused", async () => {
  const { vault: start } = await encrypted();
  for (const name of start.files.keys()) {
    for (const share of [0, 0.0001, 0.001, 0.01, 0.03, 0.1, 0.2, 0.5, 0.9, 0.9999]) {
      const vault = start.clone();
      await damage(vault, name, share);
      assert.match(
        (await machine({ secret }).ask(vault, RESTORE)).error.code,
        /^(INTEGRITY_FAILED|UNSUPPORTED_FORMAT)$/,
      );
    }
  }
});

test("a stripped signature, a dropped snapshot and a foreign signer are refused by name", async () => {
  const { vault: start, me } = await encrypted();
  for (const [change, code] of [
    [(text) => text.replace(/^.*/, "{}"), "UNTRUSTED_SIGNER"],
    [(text) => text.replace('"live":[[0,1]]', '"live":[[0,0]]'), "SIGNATURE_INVALID"],
  ]) {
    const vault = start.clone();
    await rewriteRoot(vault, change);
    for (const request of [RESTORE, BACKUP, { action: "latest" }]) await me.fails(vault, request, code);
    await me.fails(vault, { ...RESTORE, verify: false }, "INVALID_ARGS", /--no-verify/);
    await operator({ secret }).restore(vault, { verify: false });
  }
  const ours = (await Cipher.open([secret])).recipient;
  for (const forger of [{ secret: otherSecret, recipients: ours }, {}]) {
    const vault = new MemoryVault();
    await machine(forger).backup(vault, { a: "planted" });
    await machine({ secret }).fails(vault, RESTORE, "UNTRUSTED_SIGNER");
  }
});

test("a planted format 1 snapshot is never the newest, nor imported, even if it is an old one of ours", async () => {
  const signingSeed = "07".repeat(32);
  for (const planter of [{}, { signingSeed }]) {
    const old = new MemoryVault();
    const { snapshot_id } = await machine(planter).backup(old, { a: "planted" }, { format: 1 });
    const vault = new MemoryVault();
    const me = machine({ secret, signingSeed });
    await me.backup(vault, documents);
    for (const [name, { content }] of old.files) await vault.put(name, content);
    const answer = await me.ask(vault, RESTORE);
    assert.deepEqual([answer.result, warningCodes(answer)], [documents, ["UNTRUSTED_SIGNER"]]);
    assert.equal((await me.backup(vault, { b: "" }, { merge: true })).doc_names.includes("a"), false);
    if (planter.signingSeed) continue;
    await me.fails(vault, { ...RESTORE, snapshot_id }, "UNTRUSTED_SIGNER");
    assert.deepEqual(await me.ok(vault, { action: "migrate" }), { migrated: 0, remaining: 1 });
    await operator({ secret, signingSeed }).ok(vault, { action: "migrate", adopt: true });
    assert.deepEqual(await me.restore(vault), { ...documents, b: "" });
    assert.deepEqual(await me.restore(vault, { snapshot_id }), { a: "planted" });
  }
});

test("a pack or a root from another label is refused", async () => {
  const { vault: start, me } = await encrypted();
  await me.backup(start, documents, { label: "other" });
  const [ours, theirs] = packNames(start);
  for (const [to, from] of [
    [ours, theirs],
    [ROOT_FILE, "cmem2.other.root.json"],
  ]) {
    const vault = start.clone();
    await vault.put(to, vault.files.get(from).content);
    await machine({ secret }).fails(vault, RESTORE, "INTEGRITY_FAILED", /sha256|another label/);
  }
});

test("an older, forked or vanished root is a rollback until the command line accepts it; a repair is none", async () => {
  const { vault: old, me } = await encrypted();
  const [current, fork] = [old.clone(), old.clone()];
  await me.backup(current, { a: "newer" });
  for (const a of "12") await machine({ secret }).backup(fork, { a });
  for (const vault of [old, fork, new MemoryVault()]) {
    for (const request of [RESTORE, BACKUP]) await me.fails(vault, request, "ROLLBACK_DETECTED", /--accept-rollback/);
  }
  await me.fails(old, { ...RESTORE, accept_rollback: true }, "INVALID_ARGS");
  const before = current.clone();
  await current.remove(ROOT_FILE);
  await machine({ secret }).ok(current, { action: "verify", repair: true });
  await me.restore(current);
  await me.fails(before, RESTORE, "ROLLBACK_DETECTED");
  await operator({ secret, home: me.home }, { acceptRollback: true }).restore(old);
  await me.backup(old, documents);
});

for (const format of [1, 2]) {
  test(`with a secret, unencrypted format ${format} is not written; migrate --adopt encrypts it and erases the plaintext`, async () => {
    const start = new MemoryVault();
    const { snapshot_id } = await machine({ format }).backup(start, documents);
    await machine().backup(start, { ...documents, b: "private" });
    const { vault: watched, writes } = logged(start);
    assert.match((await machine({ secret }).ask(watched, BACKUP)).error.message, /migrate/);
    await machine({ secret }).fails(watched, { action: "migrate" }, "UNTRUSTED_SIGNER", /--adopt/);
    await machine({ secret }).fails(watched, { action: "migrate", adopt: true }, "INVALID_ARGS", /request/);
    await machine({ secret }).fails(watched, { ...BACKUP, label: "new", format: 1 }, "INVALID_ARGS");
    assert.deepEqual(writes(), []);
    for (let step = 0, crashed = true; crashed; step++) {
      const vault = start.clone();
      const { home } = machine();
      await machine({ home }).restore(vault);
      const crash = crashingAt(vault, step, step % 2 === 0);
      await operator({ secret, home }).ask(crash.vault, { action: "migrate", adopt: true });
      crashed = crash.happened;
      assert.equal((await operator({ secret, home }).ok(vault, { action: "migrate", adopt: true })).remaining, 0);
      assert.doesNotMatch(everythingIn(vault, home), /private/);
      assert.deepEqual(await machine({ secret }).restore(vault, { snapshot_id }), documents);
      assert.equal((await machine({ secret }).restore(vault)).b, "private");
    }
  });
}

test("history that our seed signed is encrypted without --adopt, and keeps its issuer", async () => {
  const signingSeed = "07".repeat(32);
  for (const format of [1, 2]) {
    const vault = new MemoryVault();
    const { issuer } = await machine({ signingSeed, format }).backup(vault, documents);
    const me = machine({ signingSeed, secret });
    await me.fails(vault, BACKUP, "INVALID_CONFIG", /migrate/);
    assert.deepEqual(await me.ok(vault, { action: "migrate" }), { migrated: 1, remaining: 0 });
    assert.deepEqual(
      (await me.ok(vault, { action: "list_snapshots" })).map((info) => [info.issuer, info.encrypted]),
      [[issuer, true]],
    );
  }
});

test("a further recipient restores, given our did:key, and a writer without the variable drops nobody", async () => {
  const { vault } = await encrypted();
  const did = await didOf({ secret });
  const answer = await machine({ secret, recipients: otherRecipient }).ask(vault, BACKUP);
  assert.deepEqual(warningCodes(answer), ["NEW_RECIPIENT"]);
  const latest = { large: noise(150_000, 2) };
  await machine({ secret }).backup(vault, latest);
  await machine({ secret: otherSecret }).fails(vault, RESTORE, "UNTRUSTED_SIGNER", new RegExp(did));
  assert.deepEqual(await machine({ secret: otherSecret, trust: did }).restore(vault), latest);
  await machine({ recipients: otherRecipient }).fails(new MemoryVault(), BACKUP, "MISSING_SECRET");
});

test("a server that ignores conditions gets no data when a secret is set", async (t) => {
  const { colony, agent } = await colonyAgent(t, { COLONY_MEMORY_SECRET: secret }, { honoursConditions: false });
  await agent.fails(BACKUP, "VAULT_UNAVAILABLE", /conditional/);
  assert.equal(colony.files.size, 0);
});

test("keygen is a command only, and never overwrites", async () => {
  const agent = localAgent();
  await agent.fails({ action: "keygen" }, "UNKNOWN_ACTION");
  const { stdout, stderr } = await agent.command(["keygen"]);
  assert.match(stdout, /^AGE-SECRET-KEY-1\w{58}\n$/);
  const identity = await agent.with({ COLONY_MEMORY_SECRET: stdout }).ok({ action: "identity" });
  assert.ok(/lose the data/.test(stderr) && stderr.includes(identity.did_key) && stderr.includes(identity.recipient));
  assert.doesNotMatch(stderr + JSON.stringify(identity), /AGE-SECRET/);
  const path = join(agent.home, "key");
  assert.equal((await agent.with({ COLONY_MEMORY_SECRET_FILE: path }).command(["keygen", "--out", path])).stdout, "");
  const saved = readFileSync(path, "utf8");
  assert.equal((await agent.command(["keygen", "--out", path])).code, 1);
  assert.deepEqual([readFileSync(path, "utf8"), statSync(path).mode & 0o777], [saved, 0o600]);
});

test("a key file reads the same however it was saved, and a bad secret is never echoed", async () => {
  const { home } = machine();
  const secretFile = join(home, "key");
  const text = `\ufeff# created: today\r\n${secret}\r\n`;
  for (const bytes of [text, Buffer.from(text, "utf16le")]) {
    writeFileSync(secretFile, bytes);
    assert.equal(await didOf({ secretFile }), await didOf({ secret }));
  }
  for (const options of [
    { secret: secret.slice(0, -1) },
    { secretFile: secret },
    { secret, recipients: secret },
    { trust: secret },
  ]) {
    const { error } = await machine(options).ask(new MemoryVault(), BACKUP);
    assert.equal(error.code, "INVALID_CONFIG");
    assert.ok(!error.message.includes(secret.slice(16, 40)));
  }
});

test("rekey changes the secret and the recipients, keeps history and local facts, and survives being stopped", async (t) => {
  const { colony, agent } = await colonyAgent(t, { COLONY_MEMORY_SECRET: secret });
  const first = await agent.backup(documents);
  await agent.backup(documents, { label: "second" });
  await agent.ok({ action: "memory_write", key: "k", value: "a fact" });
  await agent.ok({ action: "memory_sync" });
  const path = join(agent.home, "new.key");
  await agent.command(["keygen", "--out", path]);
  const command = ["rekey", "--new-secret-file", path, "--recipient", otherRecipient];
  colony.newHour();
  colony.writeLimit = 4;
  assert.match((await agent.command(command)).stderr, /keep both secrets/);
  colony.writeLimit = Infinity;
  assert.equal((await agent.command(command)).code, 0);

  const renewed = agent.with({ COLONY_MEMORY_SECRET: "", COLONY_MEMORY_SECRET_FILE: path });
  assert.deepEqual(await renewed.elsewhere().restore({ snapshot_id: first.snapshot_id }), documents);
  assert.equal((await renewed.ok({ action: "memory_recall", key: "k" })).value, "a fact");
  assert.equal((await renewed.ok({ action: "verify" })).snapshots, 3);
  const { did_key } = await renewed.ok({ action: "identity" });
  assert.equal((await renewed.ok({ action: "latest" })).issuer, did_key);
  const opensWith = async (key) => {
    const cipher = await Cipher.open([key]);
    const files = [...colony.files.values()].map(({ content }) => Buffer.from(JSON.parse(content).data, "base64"));
    return (await Promise.all(files.map((file) => cipher.decrypt(file)))).filter(Boolean).length;
  };
  assert.deepEqual([await opensWith(secret), await opensWith(otherSecret)], [0, colony.files.size]);
  const mistaken = await renewed.command(["rekey", "--drop-recipient", otherSecret]);
  assert.match(mistaken.stderr, /NO_MATCH: --drop-recipient 1 .* shut nobody out/);
  assert.doesNotMatch(mistaken.stderr, /AGE-SECRET/);
  const { code, stderr } = await renewed.command(["rekey", "--drop-recipient", otherRecipient]);
  assert.deepEqual([code, stderr], [0, ""]);
  assert.equal(await opensWith(otherSecret), 0);
});

test("with a secret set, nothing is written to a label in format 1", async () => {
  const store = new MemoryVault();
  const made = [];
  for (const a of "12") made.push(await machine().backup(store, { a }, { format: 1 }));
  const before = new Map(store.files);
  const keyed = machine({ secret: await generateSecret() });
  for (const request of [{ action: "pin" }, { action: "delete_snapshot", snapshot_id: made[1].snapshot_id }]) {
    await keyed.fails(store, request, "INVALID_CONFIG", /migrate/);
  }
  assert.deepEqual(store.files, before);
});

import assert from "node:assert/strict";
import { mkdirSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import fc from "fast-check";
import { isLocalNetwork } from "../../../src/facts/algorand/algod.ts";
import { readChanges } from "../../../src/facts/algorand/changes.ts";
import { createIdentity, readIdentity } from "../../../src/facts/algorand/identity.ts";
import { mutableNote, permanentNotes, tombstoneNote } from "../../../src/facts/algorand/notes.ts";
import { endpointOf } from "../../../src/facts/algorand/service.ts";
import { buildGroup } from "../../../src/facts/algorand/transactions.ts";
import { fixture, temporaryFolder } from "../../support/agent.js";
import { Ledger } from "../../support/algorand-ledger.js";
import { asFledgeReads } from "../../support/chain.js";

const vectors = fixture("fledge.json");
const { params, mutable, permanent } = vectors;
const bytes = (text) => Buffer.from(text, "base64");

function identityFile(content) {
  const path = join(temporaryFolder(), "identity.json");
  writeFileSync(path, content);
  return path;
}

const identity = readIdentity(identityFile(vectors.identityFileText));
const { address, envelopes } = identity;
const seal = (value) => envelopes.sealValue(value);
const heading = (key, time = "2026-05-18T12:00:00.000Z") => ({ key, user: address, time });

test("the identity has its address, key and fingerprint, however an editor saved the file", async () => {
  const text = vectors.identityFileText;
  const extra = JSON.stringify({ comment: "Grüße", ...vectors.identity });
  for (const content of [
    text,
    extra,
    `\ufeff${text.replaceAll("\n", "\r\n")}\r\n`,
    Buffer.from(`\ufeff${text}`, "utf16le"),
  ]) {
    const read = readIdentity(identityFile(content));
    assert.equal(read.address, vectors.identity.address);
    assert.equal(read.envelopes.publicKey.toString("base64"), vectors.identity.publicKey);
    assert.equal(read.fingerprint, vectors.fingerprint);
    assert.equal((await read.signingKey()).length, 64);
  }
});

test("a new identity is a private file in fledge's form, and the first one stays", async () => {
  const path = join(temporaryFolder(), ".fledge/memory-identity.json");
  const made = await Promise.all([createIdentity(path), createIdentity(path)]);
  const text = readFileSync(path, "utf8");
  assert.equal(text, JSON.stringify(JSON.parse(text), null, 2));
  assert.deepEqual(Object.keys(JSON.parse(text)), Object.keys(vectors.identity));
  assert.equal(made[0].address, made[1].address);
  assert.equal(statSync(path).mode & 0o777, 0o600);
  assert.deepEqual(readdirSync(dirname(path)), ["memory-identity.json"]);
});

test("a folder or a dangling link in the identity's place is an error, not an absence", () => {
  const folder = temporaryFolder();
  mkdirSync(join(folder, "folder"));
  symlinkSync(join(folder, "unmounted"), join(folder, "link"));
  for (const name of ["folder", "link"]) assert.throws(() => readIdentity(join(folder, name)), { code: "FILE_ERROR" });
});

for (const { name, plaintext, envelope, ephemeralPrivateKey, nonce, originalReads = plaintext } of vectors.envelopes) {
  test(`envelope: ${name}`, () => {
    assert.equal(envelopes.open(envelope), plaintext);
    assert.equal(asFledgeReads(plaintext), originalReads);
    assert.equal(envelopes.openValue(envelope), name.startsWith("wrapped") ? originalReads : plaintext);
    // We only ever seal as ourselves.
    const ours = envelopes.publicKey.equals(bytes(envelope).subarray(2, 34));
    assert.equal(envelopes.seal(plaintext, bytes(ephemeralPrivateKey), bytes(nonce)) === envelope, ours);
  });
}

test("bad envelopes are refused", () => {
  assert.equal(vectors.refused.length, 8);
  for (const { why, envelope } of vectors.refused) assert.equal(envelopes.open(envelope), null, why);
});

test("notes are fledge's, byte for byte", () => {
  const replay =
    (...notes) =>
    (value) => {
      const { value: direct, properties } = JSON.parse(notes.shift());
      assert.equal(envelopes.open(direct ?? properties.value), value);
      return direct ?? properties.value;
    };
  for (const { note, plaintext } of [mutable.created, mutable.updated]) {
    assert.equal(mutableNote(heading(mutable.key, JSON.parse(note).properties.updated), plaintext, replay(note)), note);
  }
  for (const { key, plaintext, note, pages = [{ note }] } of [permanent.single, permanent.paged]) {
    const notes = pages.map((page) => page.note);
    assert.deepEqual(permanentNotes(heading(key, JSON.parse(notes[0]).created), plaintext, replay(...notes)), notes);
  }
  assert.equal(tombstoneNote(heading(permanent.tombstone.key, "2026-05-18T12:04:00.000Z")), permanent.tombstone.note);
});

const paid = (notes) =>
  notes.map((note, index) => ({
    id: `T${index}`,
    sender: address,
    "confirmed-round": index + 1,
    note: Buffer.from(note).toString("base64"),
    "payment-transaction": { amount: 0, receiver: address },
  }));
const valuesIn = (transactions, assets = new Map()) =>
  readChanges(transactions, identity, assets, Date.now()).changes.map(({ key, entry }) => [key, entry.value]);

test("fledge's notes are read", () => {
  const pages = permanent.paged.pages.map(({ note }) => note);
  assert.deepEqual(valuesIn(paid([permanent.single.note, ...pages.toReversed(), permanent.tombstone.note])), [
    ["founding.date", "2026-01-15"],
    ["long.story", permanent.paged.plaintext],
    ["founding.date", null],
  ]);
  assert.deepEqual(valuesIn(paid(pages.slice(1))), []);
  assert.deepEqual(valuesIn(paid([...pages, pages[1]])), []);
  const configured = paid([mutable.created.note, mutable.updated.note]).map((one) => ({
    ...one,
    "asset-config-transaction": { "asset-id": 7 },
  }));
  assert.deepEqual(valuesIn(configured, new Map([["7", mutable.key]])), [
    [mutable.key, "Lead coordinator"],
    [mutable.key, "Reviewer"],
  ]);
});

test("signed transactions are fledge's, byte for byte", async () => {
  const { firstValid: round, genesisID: genesisId, genesisHash, fee: feePerByte, minFee } = params;
  assert.equal(vectors.transactions.length, 5);
  for (const { name, assetId, noteFrom, txid, signed } of vectors.transactions) {
    const note = noteFrom?.split(".").reduce((part, member) => part[member], vectors);
    const order = { type: name.includes("payment") ? "pay" : name, key: mutable.key, assetId, ...(note && { note }) };
    const [transaction] = await buildGroup([order], address, { round, genesisId, genesisHash, feePerByte, minFee });
    assert.equal(transaction.txID(), txid);
    assert.equal(Buffer.from(transaction.signTxn(await identity.signingKey())).toString("base64"), signed);
  }
});

test("the loopback ledger takes the golden transactions, and refuses what a node refuses", async () => {
  const ledger = Object.assign(new Ledger(params.genesisID), { genesisHash: bytes(params.genesisHash), round: 100 });
  const [create] = vectors.transactions;
  assert.throws(() => ledger.accept(bytes(create.signed)), /overspend/);
  ledger.state.balances.set(address, 200_999);
  assert.throws(() => ledger.accept(bytes(create.signed)), /below min/);
  ledger.state.balances.set(address, 1_000_000);
  assert.throws(() => ledger.accept(bytes(create.signed).fill(0, 10, 12)), /signature/);
  for (const { signed, txid } of vectors.transactions) assert.equal(ledger.accept(bytes(signed)), txid);
  ledger.makeBlock();
  assert.equal(ledger.balance(address), 995_000);
  assert.throws(() => ledger.accept(bytes(create.signed)), /already in ledger/);

  const key = await identity.signingKey();
  const network = {
    round: 100,
    genesisId: params.genesisID,
    genesisHash: params.genesisHash,
    feePerByte: 0,
    minFee: 1000,
  };
  const pay = (note) => ({ type: "pay", note });
  for (const [orders, changed, reason, sent = 16] of [
    [[pay("x".repeat(1025))], {}, /note too big/],
    [[{ type: "create", key: "k".repeat(29), note: "x" }], {}, /name too big/],
    [[{ type: "destroy", assetId: "1001" }], { round: 99 }, /does not exist/],
    [[pay("x")], { minFee: 999 }, /fee too small/],
    [[pay("x")], { round: 500 }, /txn dead/],
    [[pay("x")], { genesisId: "other" }, /genesis/],
    [[pay("x"), pay("y")], {}, /incomplete group/, 1],
  ]) {
    const group = (await buildGroup(orders, address, { ...network, ...changed })).slice(0, sent);
    assert.throws(() => ledger.accept(Buffer.concat(group.map((one) => one.signTxn(key)))), reason);
  }
});

test("any value, under any key, fits its notes and comes back whole for us and for fledge", () => {
  const awkward = fc.constantFrom(
    "\ufeff",
    '{"text":"a"}',
    '{"type":"key-publish"}',
    '{"text":"\ufeffa"}',
    '"',
    "\0",
    "🌟",
  );
  const filler = fc.integer({ min: 300, max: 400 }).map((length) => "a".repeat(length));
  const text = fc.array(fc.oneof(awkward, filler, fc.string({ unit: "binary" })), { minLength: 1, maxLength: 3 });
  const property = fc.property(fc.integer({ min: 1, max: 256 }), text, (length, parts) => {
    const [key, value] = ["k".repeat(length), parts.join("")];
    const notes = permanentNotes(heading(key), value, seal);
    for (const note of notes) assert.ok(Buffer.byteLength(note) <= 1024);
    assert.equal(notes.map((note) => asFledgeReads(envelopes.open(JSON.parse(note).value))).join(""), value);
    assert.deepEqual(valuesIn(paid(notes)), [[key, value]]);
  });
  fc.assert(property, { numRuns: 100 });
});

test("the limits of a note are exact", () => {
  for (const [length, room] of [
    [10, 461],
    [28, 434],
  ]) {
    const note = (size) => mutableNote(heading("k".repeat(length)), "v".repeat(size), seal);
    assert.ok(note(room).length <= 1024);
    assert.throws(() => note(room + 1), { code: "INPUT_TOO_LARGE", message: new RegExp(`${room} fit`) });
  }
  for (const [length, room] of [
    [57, 6400],
    [256, 1664],
  ]) {
    const notes = (size) => permanentNotes(heading("k".repeat(length)), "v".repeat(size), seal);
    assert.equal(notes(room).length, 16);
    assert.throws(() => notes(room + 1), { code: "INPUT_TOO_LARGE", message: new RegExp(`${room} fit`) });
  }
});

test("the default URLs and tokens are fledge's", () => {
  for (const [name, port] of [
    ["algod", 4001],
    ["indexer", 8980],
    ["kmd", 4002],
  ]) {
    const { url, token } = endpointOf(name, {});
    assert.deepEqual([url.href, token], [`http://localhost:${port}/`, "a".repeat(64)]);
  }
  for (const algodUrl of ["localhost:4001", "ftp://node.invalid", "http://me:hunter2@node.invalid"]) {
    assert.throws(() => endpointOf("algod", { algodUrl }), {
      code: "INVALID_CONFIG",
      message: /^ALGOD_URL (?!.*hunter2)/,
    });
  }
  assert.throws(() => endpointOf("kmd", { kmdToken: "a\nb" }), { code: "INVALID_CONFIG", message: /^KMD_TOKEN/ });
});

test("a network is local by its genesis, wherever its node is", () => {
  const local = (genesisId, host) => isLocalNetwork({ genesisId }, new URL(`http://${host}`));
  assert.deepEqual([local("dockernet-v1", "algod.invalid"), local("mine-v1", "localhost")], [true, true]);
  assert.deepEqual([local("mainnet-v1.0", "localhost"), local("mine-v1", "algod.invalid")], [false, false]);
});

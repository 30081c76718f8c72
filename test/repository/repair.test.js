import assert from "node:assert/strict";
import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Cipher, generateSecret } from "../../src/crypto/age.ts";
import { colonyAgent, noise, warningCodes } from "../support/agent.js";
import { damage, everythingIn, flipped, inflated, packNames, ROOT_FILE, sealed } from "../support/inspect.js";
import { crashingAt, MemoryVault, machine } from "../support/memory-vault.js";

const REPAIR = { action: "verify", repair: true };
/** Eight of these make a base, two packs of changes and a tail. */
const version = (round) => ({ steady: noise(600_000), churn: noise(40_000, round) });

async function history(options) {
  const vault = new MemoryVault();
  const me = machine(options);
  const ids = [];
  for (let round = 0; round < 8; round++) ids.unshift((await me.backup(vault, version(round))).snapshot_id);
  assert.equal(packNames(vault).length, 3);
  return { vault, me, ids };
}

test("story: a damaged pack and then a lost root are repaired", async (t) => {
  const { colony, agent } = await colonyAgent(t);
  const ids = [];
  for (let round = 0; round < 5; round++) ids.unshift((await agent.backup(version(round))).snapshot_id);
  assert.deepEqual(await agent.ok({ action: "verify" }), { snapshots: 5, problems: [] });
  const [pack] = packNames(colony);
  for (const harm of [
    () => colony.store(pack, flipped(colony.files.get(pack).content)),
    () => colony.files.delete(ROOT_FILE),
  ]) {
    harm();
    await agent.elsewhere().fails({ action: "restore" }, "INTEGRITY_FAILED", /repair/);
    await agent.fails({ action: "verify" }, "INTEGRITY_FAILED", /sha256|missing/);
    const { snapshots, lost } = await agent.ok(REPAIR);
    assert.deepEqual([snapshots, lost], [5, []]);
    assert.deepEqual(await agent.elsewhere().ids(), ids);
    assert.deepEqual(await agent.elsewhere().restore(), version(4));
  }
});

for (const options of [{}, { secret: await generateSecret() }]) {
  const kind = options.secret ? "encrypted" : "plain";

  test(`5: ${kind} packs alone rebuild a lost root, and the result says that the tail is gone`, async () => {
    const { vault, ids } = await history(options);
    await vault.remove(ROOT_FILE);
    const stranger = machine(options);
    const answer = await stranger.ask(vault, REPAIR);
    assert.deepEqual(warningCodes(answer), ["DATA_LOST"]);
    assert.match(answer.result.lost[0], /only the root held/);
    assert.deepEqual(await stranger.ids(vault), ids.slice(1));
    assert.deepEqual(await stranger.restore(vault), version(6));
  });

  test(`${kind}: a repair without a cache saves what precedes the damage; a machine with one then saves the rest`, async () => {
    const { vault, me, ids } = await history(options);
    await vault.remove(packNames(vault)[2]);
    const stranger = machine(options);
    const { snapshots, lost } = await stranger.ok(vault, REPAIR);
    assert.equal(snapshots, 5);
    assert.match(lost[0], /3 snapshots could not be saved/);
    // The newest is saved too: its changes replace all that the lost ones had changed.
    assert.deepEqual(await stranger.ids(vault), [ids[0], ...ids.slice(4)]);
    assert.equal((await me.ok(vault, REPAIR)).snapshots, 8);
    assert.deepEqual(await machine(options).ids(vault), ids);
  });
}

test("a damaged root is set aside, keeps its pins and prunes with a cache, and a crash in the repair loses nothing", async () => {
  const { vault: start, me, ids } = await history({});
  await me.ok(start, { action: "pin", snapshot_id: ids[7] });
  await me.backup(start, version(7), { skip_unchanged: true, prune_keep: 3 });
  await damage(start, ROOT_FILE);
  const damaged = start.files.get(ROOT_FILE).content;
  for (let step = 0, crashed = true; crashed; step++) {
    const [vault, same] = [start.clone(), machine()];
    cpSync(me.home, same.home, { recursive: true });
    const crash = crashingAt(vault, step, true);
    await same.ask(crash.vault, REPAIR);
    crashed = crash.happened;
    await same.ok(vault, REPAIR);
    assert.deepEqual(await machine().ids(vault), [...ids.slice(0, 3), ids[7]]);
    assert.ok([...vault.files.values()].some(({ content }) => content === damaged));
    assert.equal(await same.ok(vault, { action: "prune", keep: 1, dry_run: true }), 2);
  }
});

test("a root cut short still gives up the snapshots before the cut", async () => {
  const vault = new MemoryVault();
  for (let round = 0; round < 10; round++) await machine().backup(vault, { a: noise(2000, round) });
  await vault.put(ROOT_FILE, vault.files.get(ROOT_FILE).content.slice(0, -5000));
  assert.equal((await machine().ok(vault, REPAIR)).snapshots, 7);
});

test("a repair does not sign for planted packs", async () => {
  const options = { signingSeed: "07".repeat(32) };
  const { vault, ids } = await history(options);
  const planted = new MemoryVault();
  await machine().backup(planted, { planted: noise(200_000) });
  for (const name of packNames(planted)) await vault.put(name, planted.files.get(name).content);
  await vault.remove(ROOT_FILE);
  const { did_key } = await machine(options).ok(vault, { action: "identity" });
  const strict = machine({ ...options, trust: did_key });
  assert.match((await strict.ok(vault, REPAIR)).lost.join(), /not signed/);
  assert.deepEqual(await strict.ids(vault), ids.slice(1));
});

test("format 1: verify names the damage, and a repair points at what restores", async () => {
  const vault = new MemoryVault();
  const me = machine({ format: 1 });
  await me.backup(vault, { a: "1" });
  const { snapshot_id } = await me.backup(vault, { a: "2" });
  await vault.remove(`cmem.default.${snapshot_id}.p0.json`);
  await me.fails(vault, { action: "verify" }, "INTEGRITY_FAILED", new RegExp(snapshot_id));
  assert.equal((await me.ok(vault, REPAIR)).lost.length, 1);
  assert.deepEqual(await me.ask(vault, { action: "restore" }), { status: "ok", result: { a: "1" } });
  await me.fails(vault, { action: "purge", text: "1" }, "INVALID_ARGS", /migrate/);
});

const TOKEN = "sk-leaked-4f9a1c";

test("story: a purged token is gone from every byte of the vault and the cache", async (t) => {
  const { colony, agent } = await colonyAgent(t, { COLONY_MEMORY_SIGNING_SEED: "07".repeat(32) });
  const binary = (text) =>
    `data:application/octet-stream;base64,${Buffer.from(`\xff${text}`, "latin1").toString("base64")}`;
  const steady = noise(150_000);
  const clean = await agent.backup({ steady });
  const leaky = await agent.backup({ steady, notes: `key ${TOKEN}.`, [`${TOKEN}.md`]: "", blob: binary(TOKEN) });
  await agent.ok({ action: "pin" });
  await agent.backup({ steady, notes: "key removed" }, { message: `removed ${TOKEN}` });
  const ids = await agent.ids();
  assert.ok(everythingIn(colony).includes(TOKEN) && everythingIn({ files: [] }, agent.home).includes(TOKEN));
  assert.deepEqual(await agent.ok({ action: "purge", text: TOKEN, dry_run: true }), { snapshots_changed: 2 });
  assert.deepEqual(await agent.ok({ action: "purge", text: TOKEN }), { snapshots_changed: 2 });
  assert.ok(!everythingIn(colony, agent.home).includes(TOKEN));

  const strict = agent.elsewhere({ COLONY_MEMORY_TRUST: clean.issuer });
  assert.deepEqual(await strict.ids(), ids);
  const expected = { steady, notes: "key [purged].", "[purged].md": "", blob: binary("[purged]") };
  assert.deepEqual(await strict.restore({ snapshot_id: leaky.snapshot_id }), expected);
  assert.deepEqual(await strict.ok({ action: "verify" }), { snapshots: 3, problems: [] });
});

test("purge by name signs again only what was trusted, and finishes on a second run after a crash", async () => {
  const start = new MemoryVault();
  const options = { signingSeed: "07".repeat(32) };
  const documents = { "keys/a.env": TOKEN, "[a].md": TOKEN, "a.md": noise(150_000) };
  await machine().backup(start, { "a.md": "" });
  await machine({ signingSeed: "08".repeat(32) }).backup(start, documents);
  const { issuer } = await machine(options).backup(start, documents);
  const request = { action: "purge", names: ["**/*.env", "[a].md"] };
  assert.deepEqual(warningCodes(await machine().ask(start.clone(), request)), ["SIGNATURE_DROPPED"]);
  for (let step = 0, crashed = true; crashed; step++) {
    const [vault, me] = [start.clone(), machine(options)];
    const crash = crashingAt(vault, step, step % 2 === 0);
    if ((await me.ask(crash.vault, request)).status !== "ok") await me.ok(vault, request);
    crashed = crash.happened;
    assert.ok(!everythingIn(vault, me.home).includes(TOKEN));
    const listed = await me.ok(vault, { action: "list_snapshots" });
    assert.deepEqual(
      listed.map((info) => [info.issuer, info.doc_names]),
      [issuer, null, null].map((key) => [key, ["a.md"]]),
    );
  }
});

test("a small memory whose only file is lost comes back from the cache, also after a further backup", async () => {
  for (const later of [[], ["later"]]) {
    const vault = new MemoryVault();
    const me = machine();
    for (const a of "123") await me.backup(vault, { a });
    await vault.remove(ROOT_FILE);
    assert.deepEqual(warningCodes(await me.ask(vault, { action: "latest" })), ["HISTORY_MISSING"]);
    for (const a of later) await me.backup(vault, { a });
    assert.equal((await me.ok(vault, REPAIR)).snapshots, 3 + later.length);
    assert.deepEqual(await machine().restore(vault), { a: later[0] ?? "3" });
  }
});

test("what a repair from a stale cache missed is kept by the machine that has it", async () => {
  const vault = new MemoryVault();
  const [stale, current] = [machine(), machine()];
  await stale.backup(vault, { a: "1" });
  for (const a of "23") await current.backup(vault, { a });
  await vault.remove(ROOT_FILE);
  assert.equal((await stale.ok(vault, REPAIR)).snapshots, 1);
  assert.deepEqual(warningCodes(await current.ask(vault, { action: "restore" })), ["HISTORY_MISSING"]);
  assert.equal((await current.ok(vault, REPAIR)).snapshots, 3);
  assert.deepEqual(await stale.restore(vault), { a: "3" });
});

test("a repair locks no recipient out, and is no way around the check for rollbacks", async () => {
  const secret = await generateSecret();
  const recipients = (await Cipher.open([await generateSecret()])).recipient;
  const { vault, me } = await history({ secret, recipients });
  await vault.remove(ROOT_FILE);
  await machine({ secret }).fails(vault, REPAIR, "INVALID_CONFIG", /2 keys/);
  rmSync(join(me.home, "cache"), { recursive: true });
  await me.fails(vault, REPAIR, "ROLLBACK_DETECTED", /--accept-rollback/);
  await machine({ secret, recipients, home: me.home }, { caller: "command", acceptRollback: true }).ok(vault, REPAIR);
});

test("one damaged label hides no other, and is an error when it is the only one", async () => {
  const { vault, me } = await history({});
  await vault.remove(packNames(vault)[0]);
  await machine().fails(vault, { action: "list_snapshots" }, "INTEGRITY_FAILED");
  await me.backup(vault, { a: "" }, { label: "other" });
  assert.deepEqual(warningCodes(await me.ask(vault, { action: "verify", label: "typo" })), ["NO_MATCH"]);
  assert.deepEqual(
    (await machine().ok(vault, { action: "list_snapshots" })).map(({ label }) => label),
    ["other"],
  );
});

test("purge reaches the cache of an earlier API key, leaves binary files whole, and fails on packs from after the root", async () => {
  const vault = new MemoryVault();
  const me = machine();
  const blob = "data:application/octet-stream;base64,/2RhdA==";
  await me.backup(vault, { a: TOKEN, blob });
  const old = vault.files.get(ROOT_FILE).content;
  const rotated = Object.assign(vault.clone(), { id: "another key" });
  for (const text of [TOKEN, "data:"]) await me.ok(rotated, { action: "purge", text });
  assert.ok(!everythingIn(rotated, me.home).includes(TOKEN));
  assert.equal((await me.restore(rotated)).blob, blob);

  await machine().backup(vault, { a: "" });
  await machine().backup(vault, { a: "" });
  await machine().backup(vault, { a: noise(200_000) + TOKEN });
  await vault.put(ROOT_FILE, old);
  await machine().fails(vault, { action: "purge", text: TOKEN }, "INTEGRITY_FAILED", /repair/);
  await machine().ok(vault, REPAIR);
  await machine().ok(vault, { action: "purge", text: TOKEN });
  assert.ok(!everythingIn(vault).includes(TOKEN));
});

test("an id that damage has garbled does not come back as a snapshot of its own", async () => {
  const [vault, me] = [new MemoryVault(), machine()];
  for (const a of "123") await me.backup(vault, { a });
  const ids = await me.ids(vault);
  const garbled = inflated(vault.files.get(ROOT_FILE).content)
    .toString()
    .replace(ids[1], `${ids[1].slice(0, -6)}000000`);
  await vault.put(ROOT_FILE, sealed(Buffer.from(garbled)).replace('"sha256":"', '"sha256":"0'));
  await me.ok(vault, REPAIR);
  assert.deepEqual(await machine().ids(vault), ids);
});

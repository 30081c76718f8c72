import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { generateSecret } from "../../src/crypto/age.ts";
import { decodeAttributes, encodeKinds, encodeTimes } from "../../src/format/attributes.ts";
import { fixture, noise } from "../support/agent.js";
import { inBothFormats } from "../support/folders.js";
import { damage, everythingIn, inflated, ROOT_FILE, sealed } from "../support/inspect.js";
import { MemoryVault } from "../support/memory-vault.js";
import { mapOf, storeUser } from "../support/stores.js";

const DAY = 86_400_000;
const signingSeed = Buffer.alloc(32, 7);
const origin = { machine: "laptop", runtime: "hermes", session: "s-1" };

function version(round) {
  const notes = Array.from({ length: 8 + round }, (_, index) => `notes/${index}.md`);
  return {
    documents: mapOf({
      "AGENTS.md": `rules ${round}`,
      "CLAUDE.md": `rules ${round}`,
      "run.sh": noise(150_000),
      ...Object.fromEntries(notes.map((name) => [name, "text"])),
    }),
    attributes: mapOf({
      "AGENTS.md": { mode: 0o644, mtime: round * DAY },
      "CLAUDE.md": { link: "AGENTS.md" },
      "run.sh": { mode: round % 2 ? 0o700 : 0o755, mtime: -DAY },
      shortcut: { link: "notes" },
      "notes/": { mode: 0o700 },
      ...Object.fromEntries(notes.map((name, index) => [name, { mode: 0o600, mtime: index * DAY }])),
    }),
  };
}

async function written(settings, more) {
  const [vault, user, made] = [new MemoryVault(), await storeUser(settings), new Map()];
  for (let round = 0; round < 5; round++) {
    made.set((await user.on(vault).backup({ ...version(round), origin, ...more })).snapshot_id, version(round));
  }
  const check = async (reader = settings) => {
    const other = await storeUser(reader);
    const listed = await other.on(vault).list();
    for (const info of listed) {
      assert.deepEqual(await other.read(vault, info.snapshot_id), made.get(info.snapshot_id));
      assert.deepEqual(info.origin, origin);
    }
    return listed.length;
  };
  return { vault, user, ids: [...made.keys()], check };
}

test("any modes and times survive their encoding, and nothing stored can make it throw", () => {
  const file = fc.record(
    { mode: fc.constantFrom(0, 0o644, 0o755), mtime: fc.integer().map((s) => s * 1000) },
    { requiredKeys: [] },
  );
  fc.assert(
    fc.property(fc.array(file, { maxLength: 12 }), fc.jsonValue(), (files, junk) => {
      const names = files.map((_, index) => String(index));
      const given = new Map(
        files.flatMap((one, index) => (Object.keys(one).length ? [[names[index], { ...one }]] : [])),
      );
      const stored = { ...encodeKinds(names, given), times: encodeTimes(names, given) };
      assert.deepEqual(decodeAttributes(names, stored), given);
      decodeAttributes(names, { modes: junk, times: junk, links: junk, folders: junk });
    }),
  );
});

test("attributes and origin outlive a delete, a prune, a repair and a new secret", async () => {
  const secret = await generateSecret();
  const { vault, user, ids, check } = await written({ secret });
  assert.equal(await check(), 5);
  assert.doesNotMatch(everythingIn(vault, user.home), /laptop|shortcut/);
  await user.on(vault).remove(ids[2]);
  await user.on(vault).prune({ keep: 3 });
  assert.equal(await check(), 3);
  await damage(vault, ROOT_FILE);
  await user.on(vault).verify({ repair: true });
  assert.equal(await check(), 3);
  const renewed = { secret: await generateSecret() };
  const changer = await storeUser({ ...renewed, retired: secret });
  await changer.on(vault).rekey(() => changer.repository(vault).keys.cipher.recipients.slice(0, 1));
  assert.equal(await check(renewed), 3);
});

for (const settings of [{}, { signingSeed }]) {
  test(`format 1 holds them, and a migration keeps them, ${settings.signingSeed ? "signed" : "unsigned"}`, async () => {
    const { vault, user, check } = await written(settings, { format: 1 });
    assert.equal(await check(), 5);
    await user.on(vault).migrate();
    assert.equal(await check(), 5);
    assert.equal((await user.on(vault).latest()).format, 2);
  });
}

inBothFormats("a mode or a link is a change, and a time is none", async (format) => {
  const [vault, { on }] = [new MemoryVault(), await storeUser()];
  const unchanged = async (attributes) => {
    const request = { documents: mapOf({ a: "1" }), attributes: attributes && mapOf(attributes), format };
    return (await on(vault).backup({ ...request, skipUnchanged: true })).unchanged;
  };
  await unchanged(undefined);
  assert.equal(await unchanged({ a: { mode: 0o644, mtime: 0 } }), true);
  assert.equal(await unchanged({ a: { mode: 0o755, mtime: 0 } }), false);
  assert.equal(await unchanged({ a: { mode: 0o755, mtime: DAY } }), true);
  assert.equal(await unchanged(undefined), true);
  assert.equal(await unchanged({ a: { mode: 0o700 } }), false);
  assert.equal(await unchanged({ a: { mode: 0o700 }, b: { link: "." } }), false);
});

test("a merge keeps the attributes of what it leaves, and an unread file stays whole", async () => {
  const { vault, user } = await written({});
  await user.on(vault).backup({ documents: mapOf({ "run.sh": "new", "CLAUDE.md": "own" }), merge: true });
  const { attributes } = await user.read(vault);
  assert.deepEqual(
    ["run.sh", "CLAUDE.md", "AGENTS.md"].map((name) => attributes.get(name)),
    [{ mode: 0o755 }, undefined, version(4).attributes.get("AGENTS.md")],
  );
  await user
    .on(vault)
    .backup({ documents: mapOf({ a: "" }), attributes: new Map(), unread: (name) => name === "run.sh" });
  assert.deepEqual(await user.read(vault), {
    documents: mapOf({ a: "", "run.sh": "new" }),
    attributes: mapOf({ "run.sh": { mode: 0o755 } }),
  });
});

test("a purge reaches links, their copies, folders, origins and pin reasons, and keeps the other attributes", async () => {
  const { vault, user, ids } = await written({ signingSeed });
  await user.on(vault).pin(ids[1], true, "before the notes on the laptop");
  await user.on(vault).purge({ names: new Set(["AGENTS.md"]) });
  for (const text of ["notes", "laptop"]) await user.on(vault).purge({ text });
  assert.doesNotMatch(everythingIn(vault, user.home), /AGENTS|CLAUDE|rules|notes|laptop/);
  const { info, attributes } = await user.on(vault).read(ids[1], { verify: true });
  assert.deepEqual([info.pin_reason, info.origin.machine], ["before the [purged] on the [purged]", "[purged]"]);
  assert.deepEqual(
    ["shortcut", "run.sh", "[purged]/", "[purged]/3.md"].map((name) => attributes.get(name)),
    [{ link: "[purged]" }, { mode: 0o700, mtime: -DAY }, { mode: 0o700 }, { mode: 0o600, mtime: 3 * DAY }],
  );
});

test("a link that the snapshot's signature does not cover is not believed", async () => {
  const { vault, user } = await written({ signingSeed });
  const forged = inflated(vault.files.get(ROOT_FILE).content).toString().replace(/^.*/, "{}");
  await vault.put(ROOT_FILE, sealed(Buffer.from(forged.replaceAll('"notes"]', '"/etc/"]'))));
  assert.deepEqual(await user.read(vault), { documents: version(4).documents, attributes: undefined });
});

inBothFormats("a pin shows its reason, and the guard's too", async (format) => {
  const [vault, { on }] = [new MemoryVault(), await storeUser()];
  await on(vault).backup({ documents: mapOf({ a: noise(2000) }), format });
  await on(vault).backup({ documents: mapOf({ a: "" }), format });
  await on(vault).pin(undefined, true, "release");
  await on(vault).pin(undefined, true);
  const reasons = async () => (await on(vault).list()).map((info) => info.pin_reason);
  assert.deepEqual(await reasons(), ["release", "The memory shrank from 2000 to 0 bytes."]);
  await on(vault).pin(undefined, false);
  assert.equal((await reasons())[0], undefined);
});

test("several versions go up in one commit, with their times, pins and mark", async () => {
  const { vault, user } = await written({});
  const before = await user.on(vault).head();
  const earlier = [
    { ...version(5), createdAt: new Date(DAY) },
    { ...version(6), side: true, pin: "lost a merge" },
  ];
  const request = { ...version(7), earlier, mark: ["laptop", "t1"], expectAt: before.position };
  const { earlier_ids, position } = await user.on(vault).backup(request);
  assert.equal(position.generation, before.position.generation + 1);
  const [, side, first] = await user.on(vault).list();
  assert.deepEqual([first.snapshot_id, side.snapshot_id], earlier_ids);
  assert.deepEqual([first.created_at, side.side, side.pin_reason], ["1970-01-02T00:00:00Z", true, "lost a merge"]);
  assert.deepEqual(await user.read(vault, side.snapshot_id), version(6));
  assert.deepEqual((await user.on(vault).head()).marks, mapOf({ laptop: "t1" }));
  assert.deepEqual([await user.on(vault).isAt(position), await user.on(vault).follows(before.position)], [true, true]);
  await user.on(vault).purge({ text: "rules" });
  await assert.rejects(user.on(vault).backup({ ...version(8), expectAt: position }), { code: "CONFLICT" });
  await user.on(vault).remove(position.newest);
  assert.equal(await user.on(vault).follows(position), false);
});

test("frozen vaults give their attributes, and after release 0.2.0 has rewritten them, none that is wrong", async () => {
  for (const { files, snapshots } of fixture("format-2-attributes.json").vaults) {
    const [vault, user] = [new MemoryVault(), await storeUser()];
    for (const [name, content] of Object.entries(files)) await vault.put(name, content);
    const listed = await user.on(vault).list();
    assert.equal(listed.length, snapshots.length);
    for (const [index, { info, attributes }] of snapshots.entries()) {
      assert.deepEqual({ ...listed[index], ...info }, listed[index]);
      assert.deepEqual(
        (await user.read(vault, info.snapshot_id)).attributes,
        attributes ? mapOf(attributes) : undefined,
      );
    }
  }
});

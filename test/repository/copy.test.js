import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { generateSecret } from "../../src/crypto/age.ts";
import rekey from "../../src/operations/admin/rekey.ts";
import { envelope } from "../../src/operations/context.ts";
import { repositoryOf } from "../../src/operations/stores.ts";
import { copy } from "../../src/repository/copy/copy.ts";
import { colonyAgent, noise, temporaryFolder, warningCodes } from "../support/agent.js";
import { folderOf, inBothFormats } from "../support/folders.js";
import { crashingAt, interrupted, logged, MemoryVault, machine } from "../support/memory-vault.js";
import { S3_KEYS, startS3 } from "../support/s3-server.js";

const emptyVault = (id, quota) => Object.assign(new MemoryVault(quota), { id, location: id });
const cloneOf = (vault) => Object.assign(vault.clone(), { id: vault.id });
const contents = (vault) => Object.fromEntries([...vault.files].map(([name, { content }]) => [name, content]));
/** Large enough to need a pack. */
const large = (seed) => ({ "MEMORY.md": noise(150_000, seed) });

function copier(options = {}) {
  const user = machine(options);
  const within = (vault, work) =>
    envelope({ vault: "local", ...options, home: user.home }, { vault, caller: "command" }, work);
  const tryCopy = (from, to, more) =>
    within(from, async (context) => copy({ to, ...more }, await repositoryOf(context)));
  const copies = async (from, to, more) => {
    const reply = await tryCopy(from, to, more);
    assert.equal(reply.status, "ok", reply.error?.message);
    return reply;
  };
  const refuses = async (from, to, code) => {
    const before = contents(to);
    assert.equal((await tryCopy(from, to)).error?.code, code);
    assert.deepEqual(contents(to), before);
  };
  return { ...user, within, tryCopy, copies, refuses, from: emptyVault("from"), to: emptyVault("to") };
}

inBothFormats("a copy is the same files, and a second run writes only what is new", async (format) => {
  const { from, to, ...user } = copier({ format, signingSeed: "07".repeat(32) });
  await user.backup(from, large(1));
  await user.ok(from, { action: "pin" });
  await user.backup(from, { a: "other" }, { label: "other" });
  await from.put("notes.txt", "not ours");
  assert.ok((await user.copies(from, to, { dryRun: true })).result.labels[0].bytes > 100_000);
  assert.equal(to.files.size, 0);
  await user.copies(from, to);
  await from.remove("notes.txt");
  assert.deepEqual(contents(to), contents(from));

  const spy = logged(to);
  await user.copies(from, spy.vault);
  assert.deepEqual(spy.writes(), []);
  await user.backup(from, { ...large(1), b: "more" });
  await user.copies(from, spy.vault);
  assert.equal(spy.writes().length, format === 2 ? 1 : 3);
  assert.deepEqual(await user.ids(to), await user.ids(from));
});

inBothFormats("what the source erased leaves the copy too", async (format) => {
  const { from, to, ...user } = copier({ format });
  await user.backup(from, { ...large(1), leak: "sk-leaked" });
  await user.backup(from, large(1));
  await user.copies(from, to);
  await user.ok(from, format === 2 ? { action: "purge", text: "sk-leaked" } : { action: "prune", keep: 1 });
  assert.ok((await user.copies(from, to)).result.labels[0].removed > 0);
  assert.deepEqual(contents(to), contents(from));
});

inBothFormats("a newer, diverged or unrelated destination is a conflict", async (format) => {
  const { from, to, ...user } = copier({ format });
  await user.backup(from, { a: "1" });
  await user.copies(from, to);
  await user.backup(to, { a: "only in the copy" });
  await user.refuses(from, to, "CONFLICT");
  for (let turn = 0; turn < 70; turn++) {
    await user.backup(from, { a: `${turn}` });
    // Past 64 commits, a root no longer tells where it came from.
    if ([0, 1, 69].includes(turn)) await user.refuses(from, to, "CONFLICT");
  }
  const unrelated = emptyVault("unrelated");
  await user.backup(unrelated, { a: "another agent" });
  await user.refuses(unrelated, to, "CONFLICT");
});

inBothFormats("a source that was rolled back or wiped takes nothing from the copy", async (format) => {
  const { from, to, ...user } = copier({ format });
  await user.backup(from, { a: "1" });
  const earlier = cloneOf(from);
  const { snapshot_id } = await user.backup(from, { a: "2" });
  await user.copies(from, to);
  await user.refuses(earlier, to, "CONFLICT");
  const wiped = emptyVault("from");
  await machine({ format }).backup(wiped, { a: "" });
  await user.tryCopy(wiped, to);
  await user.tryCopy(wiped, to);
  assert.deepEqual(await user.restore(to, { snapshot_id }), { a: "2" });
});

inBothFormats("a crash at any request leaves a copy that restores, and a second run finishes", async (format) => {
  const { from, to, ...user } = copier({ format });
  await user.backup(from, large(1));
  await user.backup(from, large(2));
  await user.copies(from, to);
  const [before, newest] = [cloneOf(from), large(3)];
  await user.backup(from, newest);
  await user.ok(from, { action: "prune", keep: 2 });
  for (let step = 0, happened = true; happened; step++) {
    for (const lands of [false, true]) {
      const [again, target] = [copier({ format }), cloneOf(to)];
      await again.copies(before, target);
      const crash = crashingAt(target, step, lands);
      await again.tryCopy(from, crash.vault);
      happened = crash.happened;
      const restored = await machine().restore(target);
      assert.ok([large(2), newest].some((documents) => documents["MEMORY.md"] === restored["MEMORY.md"]));
      await again.copies(from, target);
      assert.deepEqual(contents(target), contents(from), `step ${step}`);
    }
  }
});

inBothFormats("a source that moves on meanwhile is read again", async (format) => {
  const { from, to, ...user } = copier({ format });
  await user.backup(from, large(1));
  const moving = interrupted(
    from,
    ({ method, name }) => method === "get" && /(-\d+-\w+|\.p0)\.json$/.test(name),
    () =>
      machine({ format })
        .backup(from, large(2))
        .then(() => machine().ok(from, { action: "prune", keep: 1 })),
  );
  await user.copies(moving, to);
  assert.deepEqual(await user.restore(to), large(2));
  assert.deepEqual(contents(to), contents(from));
});

inBothFormats("a backup that reaches the destination during the copy stays its newest", async (format) => {
  const { from, to, ...user } = copier({ format });
  await user.backup(from, { a: "1" });
  await user.copies(from, to);
  await user.backup(from, { a: "2" });
  const raced = interrupted(
    to,
    ({ method }) => method === "put",
    () => machine().backup(to, { a: "rival" }),
  );
  assert.equal((await user.tryCopy(from, raced)).error?.code, "CONFLICT");
  assert.deepEqual(await user.restore(to), { a: "rival" });
});

inBothFormats("a damaged source is an error, and other labels are still copied", async (format) => {
  const { from, to, ...user } = copier({ format });
  await user.backup(from, large(1));
  await from.remove([...from.files].find(([, { content }]) => content.length > 100_000)[0]);
  await user.backup(from, { a: "1" }, { label: "sound" });
  const { error } = await user.tryCopy(from, to);
  assert.equal(error.code, "INTEGRITY_FAILED");
  assert.ok([...to.files.keys()].every((name) => name.includes(".sound.")));
  assert.deepEqual(await user.restore(to, { label: "sound" }), { a: "1" });
});

test("a copy is brought up to date after more than 64 commits, also from another machine", async () => {
  const { from, to, ...user } = copier();
  await user.backup(from, { a: "first" });
  await user.copies(from, to);
  const second = cloneOf(to);
  for (let turn = 0; turn < 70; turn++) await user.backup(from, { a: `${turn}` });
  await copier().copies(from, second);
  await user.ok(from, { action: "prune", keep: 1 });
  await copier().refuses(from, to, "CONFLICT");
  await user.copies(from, to);
  assert.deepEqual(contents(to), contents(from));
});

test("encrypted labels and facts are copied without the secret; replacing a copy needs it", async () => {
  const secret = await generateSecret();
  const [{ from, to, ...owner }, stranger] = [copier({ secret }), copier()];
  await owner.backup(from, large(1));
  await owner.ok(from, { action: "memory_write", key: "k", value: "a fact" });
  await owner.ok(from, { action: "memory_sync" });
  const reply = await stranger.copies(from, to);
  assert.deepEqual(
    reply.result.labels.map(({ label }) => label),
    ["-facts", "default"],
  );
  assert.ok(warningCodes(reply).includes("COPY_UNCHECKED"));
  assert.deepEqual(contents(to), contents(from));
  assert.equal((await machine({ secret }).ok(to, { action: "memory_sync" })).pulled, 1);

  await owner.backup(from, large(2));
  await stranger.refuses(from, to, "MISSING_SECRET");
  await owner.copies(from, to);
  const newSecret = await generateSecret();
  assert.equal(
    (
      await owner.within(from, (context) =>
        rekey.run({ new_secret_file: join(folderOf({ key: newSecret }), "key") }, context),
      )
    ).status,
    "ok",
  );
  await copier({ secret: newSecret, home: owner.home }).copies(from, to);
  assert.deepEqual(contents(to), contents(from));
});

test("migrating and encrypting the source leaves no plain text in the copy", async () => {
  const signingSeed = "07".repeat(32);
  const { from, to, ...user } = copier({ format: 1, signingSeed });
  for (const seed of [1, 2]) await user.backup(from, large(seed));
  await user.copies(from, to);
  const old = cloneOf(to);
  const owner = copier({ secret: await generateSecret(), signingSeed });
  await owner.ok(from, { action: "migrate" });
  await owner.copies(from, to);
  assert.deepEqual(contents(to), contents(from));
  await owner.refuses(old, emptyVault("small", 1000), "QuotaExceeded");
  await user.refuses(Object.assign(old, { id: "old" }), to, "CONFLICT");
});

test("a repair that lost snapshots does not replace a copy that has them", async () => {
  const { from, to, ...user } = copier();
  await user.backup(from, large(1));
  await user.backup(from, { ...large(1), tail: "only in the root" });
  await user.copies(from, to);
  await from.put("cmem2.default.root.json", "torn");
  await user.refuses(from, to, "INTEGRITY_FAILED");
  await machine().ask(from, { action: "verify", repair: true });
  await user.refuses(from, to, "CONFLICT");
});

test("packs whose root is lost are not taken for an empty destination", async () => {
  const { from, to, ...user } = copier();
  await user.backup(from, { a: "1" });
  await machine().backup(to, large(1));
  await to.remove("cmem2.default.root.json");
  await user.refuses(from, to, "CONFLICT");
});

test("the command copies from Colony to S3, on to another server and to a folder", async (t) => {
  const [{ agent: bare }, first, second] = await Promise.all([colonyAgent(t), startS3(t), startS3(t)]);
  const agent = bare.with({
    AWS_ENDPOINT_URL: first.options.awsEndpointUrl,
    AWS_ACCESS_KEY_ID: S3_KEYS.awsAccessKeyId,
    AWS_SECRET_ACCESS_KEY: S3_KEYS.awsSecretAccessKey,
  });
  const folder = join(temporaryFolder(), "copy");
  const run = (user, ...words) => user.command(["copy", ...words]);
  assert.match((await run(agent, "--to-vault", folder)).stderr, /SnapshotNotFound/);
  await agent.backup(large(1));
  await agent.backup({ a: "left out" }, { label: "other" });
  assert.equal((await run(agent, "--to-vault", "s3://bucket/a", "--label", "default")).code, 0);
  const between = agent.with({ COLONY_MEMORY_VAULT: "s3://bucket/a" });
  assert.match((await run(between, "--to-vault", "s3://bucket/a/")).stderr, /names the source itself/);
  assert.match((await run(between, "--to-vault", "typo")).stderr, /INVALID_CONFIG.*--to-vault must be/);
  assert.match((await run(between)).stderr, /--to-vault is required/);
  await run(between.with({ TO_AWS_ENDPOINT_URL: second.options.awsEndpointUrl }), "--to-vault", "s3://bucket/a");
  assert.deepEqual([...second.objects.keys()].sort(), [...first.objects.keys()].sort());
  const { stdout } = await run(between, "--to-vault", folder);
  assert.deepEqual(
    JSON.parse(stdout).labels.map(({ label }) => label),
    ["default"],
  );
  assert.deepEqual(await agent.elsewhere({ COLONY_MEMORY_VAULT: folder }).restore(), large(1));
});

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { cpSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import Libsql from "libsql";
import { readIdentity } from "../../src/facts/algorand/identity.ts";
import { Agent, finished, fixture, ROOT, temporaryFolder } from "../support/agent.js";
import { deadUrls, standIn, variablesFor } from "../support/chain.js";

const vectors = fixture("fledge.json");
const HOUR = 3_600_000;
const sqlTime = (hours) => new Date(Date.now() + hours * HOUR).toISOString().slice(0, 19).replace("T", " ");
const identityIn = (root) => join(root, ".fledge/memory-identity.json");

/** `fledge-memory` in a project. It always gets all three URLs, since it would use the default ones. */
function project(urls, root, env = {}) {
  const agent = new Agent({ ...variablesFor(urls), ...env });
  const run = (...words) =>
    finished(spawn(process.execPath, [join(ROOT, "bin/fledge-memory.js"), ...words], { env: agent.env, cwd: root }));
  return {
    run,
    at: (other) => project(urls, other, agent.env),
    async json(...words) {
      const { code, stdout, stderr } = await run(...words, "--json");
      const output = JSON.parse(stdout || assert.fail(stderr));
      assert.equal(code, output.error ? 1 : 0);
      return output;
    },
    async fails(words, message) {
      const { code, stdout, stderr } = await run("--json", ...words);
      assert.deepEqual([code, stdout], [1, ""]);
      assert.match(stderr, message);
    },
  };
}

function goldenRoot() {
  const root = temporaryFolder();
  mkdirSync(join(root, ".fledge"));
  writeFileSync(identityIn(root), vectors.identityFileText);
  return root;
}

/** fledge's database, and a function that saves a row in it as fledge does. */
function oldDatabase(root, journal = "DELETE") {
  const { address, envelopes } = readIdentity(identityIn(root));
  const database = new Libsql(join(root, ".fledge/data.db"));
  database.exec(`PRAGMA journal_mode = ${journal}; CREATE TABLE memories (key TEXT NOT NULL, value TEXT NOT NULL,
    user_address TEXT NOT NULL, created_at TEXT NOT NULL, updated_at TEXT NOT NULL, expires_at TEXT, PRIMARY KEY (key, user_address))`);
  const insert = database.prepare(
    "REPLACE INTO memories VALUES (:key, :value, :user_address, :created_at, :updated_at, :expires_at)",
  );
  const times = { created_at: sqlTime(-2), updated_at: sqlTime(-1), expires_at: sqlTime(5) };
  return (key, plain, more) =>
    insert.run({ key, value: envelopes.seal(plain), user_address: address, ...times, ...more });
}

test("help makes no file, and identity answers as fledge does", async () => {
  const root = temporaryFolder();
  const fledge = project(await deadUrls(), root);
  for (const words of [[], ["help"], ["--help"], ["-h"]]) {
    const { code, stdout } = await fledge.run(...words);
    assert.deepEqual([code, stdout.startsWith("Usage"), readdirSync(root)], [0, true, []]);
  }
  const made = await Promise.all([1, 2, 3].map(() => fledge.json("identity")));
  for (const { address } of made) assert.equal(address, readIdentity(identityIn(root)).address);
  const { address, publicKey } = vectors.identity;
  assert.deepEqual(await fledge.at(goldenRoot()).json("identity"), {
    address,
    publicKey,
    fingerprint: vectors.fingerprint,
  });
});

test("the ephemeral tier works with the chain down, and a miss is not called an absence", async () => {
  const fledge = project(await deadUrls(), goldenRoot(), { COLONY_MEMORY_TIMEOUT: "0.3" });
  const value = `--json ${"Long Ünïcode ".repeat(100)}`;
  assert.deepEqual(await fledge.json("save", "--key", "a", "--value", value), {
    ok: true,
    tier: "ephemeral",
    key: "a",
    ttl: 168,
  });
  assert.match(
    (await fledge.run("save", "--key", "b", "--value", "short", "--ttl", "2", "--colour")).stderr,
    /Ignored: --colour/,
  );
  const { updated_at, expires_at, ...fact } = await fledge.json("recall", "--key", "a", "--tier", "permanent");
  assert.deepEqual(fact, { key: "a", value, tier: "ephemeral" });
  assert.match(updated_at, /^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d$/);
  assert.equal(Date.parse(`${expires_at}Z`) - Date.parse(`${updated_at}Z`), 168 * HOUR);
  assert.deepEqual(await fledge.json("recall", "--query", "NG üN", "--key", "b"), {
    results: [{ ...fact, updated_at }],
  });
  assert.deepEqual(await fledge.json("recall", "--query", "%"), { results: [] });
  assert.deepEqual(
    (await fledge.json("list", "--tier", "ephemeral")).memories.map(({ key }) => key),
    ["b", "a"],
  );
  assert.equal((await fledge.run("recall", "--key", "b")).stdout, "[ephemeral] b = short\n");
  await fledge.fails(["promote", "--key", "a", "--tier", "permanent"], /CHAIN_UNAVAILABLE/);
  assert.deepEqual(await fledge.json("delete", "--key", "a"), { ok: true, key: "a", tier: "ephemeral" });
  for (const words of [["recall", "--key", "a"], ["delete", "--key", "a"], ["list"]])
    await fledge.fails(words, /CHAIN_UNAVAILABLE/);
});

test("the chain tiers answer in fledge's JSON", async (t) => {
  const { urls, root, me, fledge: other } = await standIn(t);
  const fledge = project(urls, root);
  const saved = await fledge.json("save", "--key", "m", "--value", "one", "--tier", "mutable", "--ttl", "5");
  const asaId = String((await other.assets())[0].index);
  assert.deepEqual(saved, { ok: true, tier: "mutable", key: "m", asaId });
  await fledge.json("save", "--key", "p", "--value", "two");
  const promoted = await fledge.json("promote", "--key", "p", "--tier", "permanent");
  const { id: txid, created } = (await other.notes()).at(-1);
  assert.deepEqual(promoted, { ok: true, key: "p", from: "ephemeral", to: "permanent", txid });
  assert.deepEqual(await fledge.json("recall", "--key", "m"), { key: "m", value: "one", tier: "mutable", asaId });
  assert.deepEqual(await fledge.json("recall", "--key", "p"), {
    key: "p",
    value: "two",
    tier: "permanent",
    txid,
    created,
  });
  assert.deepEqual(await fledge.json("list"), {
    memories: [
      { key: "m", tier: "mutable", asaId },
      { key: "p", tier: "permanent", txid, created },
    ],
  });
  assert.equal(await me.value("p"), "two");

  await fledge.fails(["delete", "--key", "p"], /IMMUTABLE/);
  assert.deepEqual(await fledge.json("delete", "--key", "m"), { ok: true, key: "m", tier: "mutable" });
  const buried = await fledge.json("delete", "--key", "p", "--tier", "permanent");
  assert.deepEqual(buried, { ok: true, key: "p", tier: "permanent", tombstoneTxid: (await other.notes()).at(-1).id });
  for (const command of ["recall", "delete"])
    assert.deepEqual(await fledge.json(command, "--key", "p"), { error: "not_found", key: "p" });
  await fledge.fails(["promote", "--key", "p"], /not found/);
});

test("a bad command line fails, and touches nothing", async () => {
  const root = temporaryFolder();
  const fledge = project(await deadUrls(), root);
  const save = ["save", "--key", "k", "--value", "v"];
  for (const [words, message] of [
    [[...save, "--tier", "forever"], /--tier must be one of/],
    [["promote", "--key", "k", "--tier", "forever"], /--tier must be one of/],
    ...["1.5", "0", "8761", "1e1"].map((ttl) => [[...save, "--ttl", ttl], /--ttl must be a whole number/]),
    [[...save, "--tier"], /--tier needs a value/],
    [["save", "--key", "a b", "--value", "v"], /--key must be/],
    [["save", "--key", "k", "--value", ""], /--value/],
    [["recall"], /--key or --query/],
    [["recal"], /no command "recal"/],
  ]) {
    await fledge.fails(words, message);
  }
  assert.deepEqual(readdirSync(root), []);
});

test("a damaged identity stops every command, and stays as it is", async () => {
  const root = goldenRoot();
  const fledge = project(await deadUrls(), root);
  for (const text of [vectors.identityFileText.slice(0, 200), vectors.identityFileText.replace("MF34", "MF35")]) {
    writeFileSync(identityIn(root), text);
    for (const words of [["identity"], ["save", "--key", "k", "--value", "v"]])
      await fledge.fails(words, /^(?!.*robust).*is damaged/);
    assert.equal(readFileSync(identityIn(root), "utf8"), text);
  }
});

test("facts belong to their project, and follow it when it moves", async () => {
  const [root, twin] = [goldenRoot(), goldenRoot()];
  const fledge = project(await deadUrls(), root);
  await fledge.json("save", "--key", "k", "--value", "v");
  assert.deepEqual(await fledge.at(twin).json("list", "--tier", "ephemeral"), { memories: [] });
  rmSync(join(root, ".fledge/memory-project"));
  assert.equal((await fledge.json("recall", "--key", "k")).value, "v");
  renameSync(root, `${root}-moved`);
  assert.equal((await fledge.at(`${root}-moved`).json("recall", "--key", "k")).value, "v");
});

for (const journal of ["DELETE", "WAL"]) {
  test(`rows of fledge's database are taken in once, and it does not change (${journal})`, async (t) => {
    const root = goldenRoot();
    const fledge = project((await standIn(t)).urls, root);
    const save = oldDatabase(root, journal);
    save("", "", { ...vectors.ephemeral.row, expires_at: null });
    for (const key of ["changed", "deleted"]) save(key, "fledge's");
    save("expired", "v", { expires_at: sqlTime(-0.1) });
    save("foreign", "v", { user_address: "SOMEONE" });
    save("broken", "v", { value: vectors.refused[3].envelope });
    const files = () =>
      readdirSync(join(root, ".fledge")).flatMap((name) =>
        name.startsWith("data.db") ? [name, readFileSync(join(root, ".fledge", name))] : [],
      );
    const before = files();

    const { stdout, stderr } = await fledge.run("list", "--json");
    assert.deepEqual(
      JSON.parse(stdout).memories.map(({ key }) => key),
      ["deleted", "changed", "user.name"],
    );
    assert.match(stderr, /UNREADABLE_ROW.*"broken"/);
    const golden = {
      key: "user.name",
      value: "Leif",
      tier: "ephemeral",
      updated_at: "2026-05-18 12:00:00",
      expires_at: null,
    };
    assert.deepEqual(await fledge.json("recall", "--key", "user.name"), golden);
    await fledge.json("save", "--key", "changed", "--value", "ours");
    await fledge.json("delete", "--key", "deleted");
    await fledge.json("delete", "--key", "user.name", "--tier", "ephemeral");
    assert.deepEqual(files(), before);

    save("later", "saved by fledge", { updated_at: sqlTime(0) });
    const { results } = await fledge.json("recall", "--query", "e");
    assert.deepEqual(results.map(({ key, value }) => `${key}: ${value}`).sort(), [
      "changed: ours",
      "later: saved by fledge",
    ]);
  });
}

test("a stale row of fledge's does not hide what it later saved on the chain", async (t) => {
  const { urls, root, fledge: other } = await standIn(t);
  const save = oldDatabase(root);
  await other.fund();
  await other.pay(other.permanentNote("newer-here", "chain", { created: "2020-01-01T00:00:00.000Z" }));
  await other.create("newer-there", "chain");
  for (const key of ["newer-here", "newer-there"]) save(key, "row");
  const fledge = project(urls, root);
  assert.equal((await fledge.json("recall", "--key", "newer-there")).value, "chain");
  assert.equal((await fledge.json("recall", "--key", "newer-here")).value, "row");
  await fledge.json("delete", "--key", "newer-here");
  assert.equal((await fledge.json("recall", "--key", "newer-here")).error, "not_found");
});

test("a damaged database is an error, and one without fledge's table is not", async () => {
  const root = goldenRoot();
  const fledge = project(await deadUrls(), root);
  writeFileSync(join(root, ".fledge/data.db"), "not a database ".repeat(100));
  await fledge.fails(["list", "--tier", "ephemeral"], /data\.db" is damaged/);
  writeFileSync(join(root, ".fledge/data.db"), "");
  assert.deepEqual(await fledge.json("list", "--tier", "ephemeral"), { memories: [] });
});

test("a project's store from the first release opens, and finishes the write that it left unanswered", async (t) => {
  const { project: id, genesisHash, confirmed, unanswered } = fixture("fledge-store-1/expected.json");
  const { server, urls } = await standIn(t);
  server.ledger.genesisHash = Buffer.from(genesisHash, "base64");
  server.ledger.state.balances.set(vectors.identity.address, 1_000_000);
  server.ledger.accept(Buffer.from(confirmed, "base64"));
  server.makeBlock();
  // So the permanent value can come only from what the store knows of the chain.
  server.stalledAt = 1;
  const [root, home] = [goldenRoot(), temporaryFolder()];
  writeFileSync(join(root, ".fledge/memory-project"), id);
  cpSync(join(ROOT, "fixtures/fledge-store-1/facts"), join(home, "facts"), { recursive: true });
  const fledge = project(urls, root, { COLONY_MEMORY_HOME: home, COLONY_MEMORY_TIMEOUT: "5" });
  assert.equal((await fledge.json("recall", "--key", "kept")).value, "Founded in Lisbon");
  assert.equal(
    (await fledge.json("save", "--key", "sent", "--value", "Unanswered", "--tier", "permanent")).txid,
    unanswered,
  );
});

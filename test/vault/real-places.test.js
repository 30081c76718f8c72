import assert from "node:assert/strict";
import { chownSync, existsSync, mkdirSync, readdirSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { createClient } from "../../src/index.ts";
import { Agent, colonyAgent, filesUnder, temporaryFolder, warningCodes } from "../support/agent.js";
import { API_KEY } from "../support/colony-server.js";
import { s3Error, startS3 } from "../support/s3-server.js";

const backup = (text) => ({ action: "backup", documents: { a: text } });
const clientOf = (options) => createClient({ home: temporaryFolder(), onWarning: () => {}, ...options });

test("a vault whose disk is unplugged is refused by every action, and is never begun anew unasked", async () => {
  const disk = join(temporaryFolder(), "disk");
  const agent = new Agent({ COLONY_MEMORY_VAULT: join(disk, "vault") });
  const client = clientOf({ home: agent.home, vault: agent.env.COLONY_MEMORY_VAULT });
  await agent.backup({ a: "text" });
  renameSync(disk, `${disk}-unplugged`);
  const reads = ["status", "latest", "restore", "list_snapshots", "verify"].map((action) => ({
    action,
  }));
  const refusesAll = async () => {
    for (const request of [...reads, backup("new"), { ...backup("new"), label: "other", format: 1 }]) {
      const { error } = await client.request(request);
      assert.match(`${error?.code} ${error?.message}`, /^VAULT_UNAVAILABLE.*mount its disk/, request.action);
    }
    const { code, stdout } = await agent.command(["doctor"]);
    assert.deepEqual([code, /mount its disk/.test(stdout)], [1, true]);
  };
  await refusesAll();
  assert.equal(existsSync(disk), false);
  mkdirSync(join(disk, "vault"), { recursive: true });
  writeFileSync(join(disk, "vault/README.txt"), "Not mounted.");
  await refusesAll();
  assert.deepEqual(readdirSync(join(disk, "vault")), ["README.txt"]);
  rmSync(disk, { recursive: true });
  renameSync(`${disk}-unplugged`, disk);
  assert.deepEqual(await agent.restore(), { a: "text" });

  rmSync(disk, { recursive: true });
  assert.equal((await agent.command(["status", "--accept-rollback"])).code, 0);
  await agent.backup({ a: "anew" });
});

test("a machine that has only read a folder misses it too, but not one that it emptied itself", async () => {
  const vault = join(temporaryFolder(), "vault");
  const [writer, reader] = [clientOf({ vault, format: 1 }), clientOf({ vault })];
  const { snapshot_id } = await writer.backup({ documents: { a: "text" } });
  await reader.restore();
  await writer.deleteSnapshot({ snapshot_id });
  assert.deepEqual(readdirSync(vault), []);
  await assert.rejects(reader.latest(), { code: "VAULT_UNAVAILABLE" });
  await writer.backup({ documents: { a: "again" } });
});

const asRoot = { skip: process.getuid?.() !== 0 && !process.env.CI && "only root can play sudo" };

test("what root writes in a user's vault, cache and data folder is that user's", asRoot, async () => {
  const HOME = temporaryFolder();
  chownSync(HOME, 4321, 8765);
  const agent = new Agent({ HOME, COLONY_MEMORY_HOME: "", COLONY_MEMORY_VAULT: "~/deep/vault" });
  agent.home = HOME;
  await agent.backup({ a: "text" });
  await agent.ok({ action: "memory_write", key: "k", value: "v" });
  assert.ok(filesUnder(HOME).some((path) => path.endsWith("facts.db")));
  for (const name of readdirSync(HOME, { recursive: true })) {
    const { uid, gid } = statSync(join(HOME, name));
    assert.deepEqual([uid, gid], [4321, 8765], name);
  }
});

test("tags that a proxy has weakened or rewritten cost no write", async (t) => {
  const { colony } = await colonyAgent(t);
  const client = clientOf({ apiKey: API_KEY, apiBase: colony.base });
  for (const [header, inBody] of [
    [(etag) => `W/${etag}`, () => undefined],
    [(etag) => `W/${etag}`, (etag) => etag],
    [(etag) => etag.replace(/"$/, '-gzip"'), (etag) => etag.slice(1, -1)],
  ]) {
    colony.intercept = ({ method, name }) => {
      const file = method === "GET" && colony.files.get(name);
      return (
        file && {
          status: 200,
          headers: { etag: header(file.etag) },
          body: { content: file.content, etag: inBody(file.etag) },
        }
      );
    };
    await client.backup({ documents: { a: "first" } });
    colony.log.length = 0;
    assert.equal(
      (await clientOf({ apiKey: API_KEY, apiBase: colony.base }).backup({ documents: { a: "second" } })).format,
      2,
    );
    assert.deepEqual(
      colony.writes.map(({ status }) => status),
      [200],
    );
  }
});

const refusing =
  (...names) =>
  ({ method, headers }) =>
    method === "PUT" && names.some((name) => headers[name]) ? s3Error(501, "NotImplemented") : undefined;

test("an S3 service without conditional writes keeps format 1", async (t) => {
  for (const intercept of [refusing("if-match", "if-none-match"), refusing("if-match")]) {
    const s3 = await startS3(t, { intercept });
    const client = clientOf(s3.options);
    const first = await client.request(backup("one"));
    assert.deepEqual([first.result?.format, warningCodes(first)], [1, ["FORMAT_1"]], first.error?.message);
    s3.log.length = 0;
    await client.backup({ documents: { a: "two" } });
    assert.ok(s3.log.every(({ method }) => method !== "DELETE"));
    await client.pin();
    await client.backup({ documents: { a: "three" }, prune_keep: 1 });
    assert.equal((await client.listSnapshots()).length, 2);
    assert.deepEqual(await clientOf(s3.options).restore(), { a: "three" });
  }
});

test("there a label in format 2 is read, and never written without its condition", async (t) => {
  const s3 = await startS3(t);
  const client = clientOf(s3.options);
  await client.backup({ documents: { a: "one" } });
  s3.intercept = refusing("if-match", "if-none-match");
  await assert.rejects(client.backup({ documents: { a: "two" } }), { message: /conditional writes/, retryable: false });
  assert.deepEqual(await clientOf(s3.options).restore(), { a: "one" });
});

test("such a service still keeps a copy of format 2 up to date", async (t) => {
  const s3 = await startS3(t, { intercept: refusing("if-match", "if-none-match") });
  const client = clientOf({ ...s3.options, vault: "local" });
  for (const text of ["one", "two"]) {
    await client.backup({ documents: { a: text } });
    await client.copy({ to_vault: s3.options.vault });
    assert.deepEqual(await clientOf(s3.options).restore(), { a: text });
  }
});

test("a service that takes one write a second to a key takes a first backup and the next", async (t) => {
  const written = new Map();
  const intercept = ({ method, url }) => {
    if (method === "GET") return undefined;
    const tooSoon = performance.now() - written.get(url) < 1000;
    written.set(url, performance.now());
    return tooSoon ? s3Error(429, "TooManyRequests") : undefined;
  };
  const client = clientOf((await startS3(t, { intercept })).options);
  for (const text of ["one", "two"]) assert.equal((await client.backup({ documents: { a: text } })).format, 2);
});

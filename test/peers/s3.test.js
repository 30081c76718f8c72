import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { join } from "node:path";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { AwsClient } from "aws4fetch";
import { resolveSettings } from "../../src/config/settings.ts";
import { openVault } from "../../src/vault/open.ts";
import { Agent, localAgent, noise, temporaryFolder } from "../support/agent.js";
import { takeTurns } from "../support/sync-rounds.js";
import { vaultContract } from "../support/vault-contract.js";
import { condaWith, freePort } from "./support/tools.js";

const [accessKeyId, secretAccessKey] = ["test-user", "test/password+0123"];
const address = `127.0.0.1:${await freePort()}`;
const endpoint = `http://${address}`;
const home = temporaryFolder();
const minio = spawn(
  join(await condaWith("minio-server"), "minio"),
  ["server", join(home, "data"), "--address", address],
  {
    env: {
      HOME: home,
      MINIO_ROOT_USER: accessKeyId,
      MINIO_ROOT_PASSWORD: secretAccessKey,
      MINIO_BROWSER: "off",
      MINIO_UPDATE: "off",
      MINIO_CALLHOME_ENABLE: "off",
    },
    stdio: "ignore",
  },
);
after(() => minio.kill());
process.on("exit", () => minio.kill());

const admin = (service) => new AwsClient({ accessKeyId, secretAccessKey, service, region: "us-east-1", retries: 0 });
for (let attempt = 0; ; attempt++) {
  const reply = await admin("s3")
    .fetch(`${endpoint}/bucket`, { method: "PUT" })
    .catch(() => undefined);
  if (reply?.ok) break;
  assert.ok(attempt < 300 && minio.exitCode === null, "MinIO did not start");
  await sleep(200);
}

let prefixes = 0;
const newVault = () => `s3://bucket/${++prefixes}/a b+c&d=记忆 (1)`;

async function open(t) {
  const options = { awsAccessKeyId: accessKeyId, awsSecretAccessKey: secretAccessKey, awsEndpointUrl: endpoint };
  const vault = await openVault(resolveSettings({ home, vault: newVault(), timeout: 300, ...options }));
  t.after(() => vault.close());
  return vault;
}

const keys = { AWS_ENDPOINT_URL: endpoint, AWS_ACCESS_KEY_ID: accessKeyId, AWS_SECRET_ACCESS_KEY: secretAccessKey };
const s3Agent = () => new Agent({ ...keys, COLONY_MEMORY_VAULT: newVault() });

vaultContract("MinIO", open);

test("a listing goes past 1,000 keys", async (t) => {
  const vault = await open(t);
  await Promise.all(Array.from({ length: 1050 }, (_, index) => vault.put(`${index}.json`, "")));
  assert.equal(new Set((await vault.list("")).map(({ name }) => name)).size, 1050);
});

test("eight writers on eight machines lose nothing", async () => {
  const agent = s3Agent();
  const write = async (writer) => {
    const own = agent.elsewhere();
    const ids = [];
    for (const round of [1, 2, 3]) {
      ids.push(
        (await own.backup({ [`${writer}.md`]: noise(40_000, `${writer}${round}`) }, { merge: true })).snapshot_id,
      );
    }
    return ids;
  };
  const writers = [..."01234567"];
  const ids = (await Promise.all(writers.map(write))).flat();
  assert.deepEqual((await agent.ids()).sort(), ids.sort());
  assert.deepEqual(
    await agent.restore(),
    Object.fromEntries(writers.map((one) => [`${one}.md`, noise(40_000, `${one}3`)])),
  );
  assert.equal((await agent.ok({ action: "verify" })).snapshots, 24);
});

test("two homes sync, in turns and at once, and end equal", async () => {
  const agent = s3Agent();
  await takeTurns([agent, agent.elsewhere()], 4);
});

test("a temporary key works with its session token", async () => {
  const body = new URLSearchParams({ Action: "AssumeRole", Version: "2011-06-15", DurationSeconds: "900" }).toString();
  const headers = { "content-type": "application/x-www-form-urlencoded" };
  const xml = await (await admin("sts").fetch(`${endpoint}/`, { method: "POST", headers, body })).text();
  const member = (name) => new RegExp(`<${name}>(.*?)</`).exec(xml)[1];
  const agent = s3Agent().with({
    AWS_ACCESS_KEY_ID: member("AccessKeyId"),
    AWS_SECRET_ACCESS_KEY: member("SecretAccessKey"),
  });
  assert.equal((await agent.ask({ action: "latest" })).status, "error");
  assert.equal((await agent.with({ AWS_SESSION_TOKEN: member("SessionToken") }).backup({ a: "text" })).format, 2);
});

test("a wrong key or bucket is never an empty vault", async () => {
  await s3Agent().with({ AWS_SECRET_ACCESS_KEY: "wrong" }).fails({ action: "latest" }, "SignatureDoesNotMatch");
  await s3Agent().with({ COLONY_MEMORY_VAULT: "s3://absent" }).fails({ action: "restore" }, "NoSuchBucket");
});

test("a memory past 10 MB is copied in, and restores", async () => {
  const [local, remote] = [localAgent(keys), s3Agent()];
  const documents = { "large.md": noise(12_000_000) };
  await local.backup(documents);
  const { code, stderr } = await local.command(["copy", "--to-vault", remote.env.COLONY_MEMORY_VAULT]);
  assert.deepEqual([code, stderr], [0, ""]);
  assert.ok((await remote.restore())["large.md"] === documents["large.md"]);
});

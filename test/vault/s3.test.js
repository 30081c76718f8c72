import assert from "node:assert/strict";
import { test } from "node:test";
import { resolveSettings } from "../../src/config/settings.ts";
import { createClient } from "../../src/index.ts";
import { openVault } from "../../src/vault/open.ts";
import { bucketUrl } from "../../src/vault/s3.ts";
import { Agent, temporaryFolder } from "../support/agent.js";
import { S3_KEYS, s3Error, startS3 } from "../support/s3-server.js";
import { vaultContract } from "../support/vault-contract.js";

async function open(t, s3, options) {
  const vault = await openVault(resolveSettings({ home: temporaryFolder(), ...s3.options, ...options }));
  t.after(() => vault.close());
  return vault;
}

vaultContract("S3", async (t) => open(t, await startS3(t), { vault: "s3://bucket/a b+c&d/记忆 (1)%?#/" }));

test("the executable takes the usual variables, a session token among them", async (t) => {
  const s3 = await startS3(t, { sessionToken: "token/+=" });
  const agent = new Agent({
    COLONY_MEMORY_VAULT: "s3://bucket/agents/7/",
    AWS_ENDPOINT_URL: s3.options.awsEndpointUrl,
    AWS_ACCESS_KEY_ID: S3_KEYS.awsAccessKeyId,
    AWS_SECRET_ACCESS_KEY: S3_KEYS.awsSecretAccessKey,
    AWS_SESSION_TOKEN: "token/+=",
    AWS_DEFAULT_REGION: "eu-west-1",
  });
  assert.equal((await agent.backup({ a: "text" })).format, 2);
  assert.deepEqual(await agent.elsewhere().restore(), { a: "text" });
  assert.deepEqual([...s3.objects.keys()], ["agents/7/cmem2.default.root.json"]);
  assert.match(s3.log[0].headers.authorization, /\/eu-west-1\/s3\//);
  assert.equal((await agent.ok({ action: "identity" })).vault, "s3://bucket/agents/7");
  assert.equal((await agent.ok({ action: "status" })).quota_bytes, null);
  await agent.with({ AWS_SESSION_TOKEN: "" }).fails({ action: "latest" }, "InvalidAccessKeyId", /AWS_SESSION_TOKEN/);
});

test("a vault under a longer prefix is another vault", async (t) => {
  const s3 = await startS3(t);
  await (await open(t, s3)).put("a.json", "inner");
  for (const vault of ["s3://bucket", "s3://bucket/agents", "s3://bucket/agent"]) {
    assert.deepEqual(await (await open(t, s3, { vault })).list(""), []);
  }
});

test("only NoSuchKey means absent", async (t) => {
  const s3 = await startS3(t);
  const vault = await open(t, s3);
  const replies = [
    [s3Error(404, "NoSuchBucket"), "NoSuchBucket"],
    [s3Error(403, "AccessDenied"), "AccessDenied"],
    [s3Error(400, "ExpiredToken"), "ExpiredToken"],
    [s3Error(301, "PermanentRedirect", { "x-amz-bucket-region": "eu-north-1" }), "INVALID_CONFIG"],
    [s3Error(507, "XMinioStorageFull"), "QuotaExceeded"],
    [{ status: 404, body: "<html>Not found</html>" }, "VAULT_UNAVAILABLE"],
    [{ status: 404 }, "VAULT_UNAVAILABLE"],
    [{ status: 200, body: "<html>Sign in to this network</html>" }, "VAULT_UNAVAILABLE"],
  ];
  const calls = [
    ["get", "a"],
    ["remove", "a"],
    ["list", ""],
    ["put", "a", "x"],
    ["put", "a", "x", { ifMatch: '"1"' }],
  ];
  for (const [reply, code] of replies) {
    s3.intercept = () => reply;
    for (const [method, ...args] of calls) {
      await assert.rejects(
        vault[method](...args),
        (error) => error.code === code && !error.message.includes("TESTKEY"),
      );
    }
  }
});

test("a listing that is cut short or never ends is an error", async (t) => {
  const s3 = await startS3(t);
  const vault = await open(t, s3);
  const page = (inner) => `<ListBucketResult>${inner}</ListBucketResult>`;
  for (const body of [
    "<ListBucketResult><IsTruncated>false</IsTruncated><Contents><Key>agents/7/a</Key><Size>1</Size></Contents>",
    page("<IsTruncated>true</IsTruncated>"),
    page("<IsTruncated>true</IsTruncated><NextContinuationToken>same</NextContinuationToken>"),
    page("<IsTruncated>false</IsTruncated><Contents><Key>agents/7/a</Key></Contents>"),
  ]) {
    s3.intercept = () => ({ status: 200, body });
    await assert.rejects(vault.list(""), { code: "VAULT_UNAVAILABLE" });
  }
});

test("a 409 on a conditional write is tried again, and is never taken for a lost race", async (t) => {
  const s3 = await startS3(t);
  const vault = await open(t, s3);
  let conflicts = 2;
  s3.intercept = () => (conflicts-- > 0 ? s3Error(409, "ConditionalRequestConflict") : undefined);
  assert.equal(await vault.put("a.json", "text", { ifAbsent: true }), true);
  conflicts = Infinity;
  await assert.rejects(vault.put("b.json", "text", { ifAbsent: true }), { code: "VAULT_UNAVAILABLE", retryable: true });
});

test("a bad setting is named, and nothing is sent", async (t) => {
  const s3 = await startS3(t);
  for (const [options, message] of [
    ...["s3://", "s3:bucket", "s3://key:secret@bucket/a", "s3://host:9000/bucket", "s3://bucket/a/../b"].map(
      (vault) => [{ vault }, /^COLONY_MEMORY_VAULT must name S3/],
    ),
    [{ awsAccessKeyId: undefined }, /^AWS_ACCESS_KEY_ID must be set/],
    [{ awsSecretAccessKey: "" }, /^AWS_SECRET_ACCESS_KEY must be set/],
    [{ awsSessionToken: "two\nlines" }, /^AWS_SESSION_TOKEN/],
    [{ awsRegion: "eu west/1" }, /^AWS_REGION/],
    [{ awsEndpointUrl: "minio:9000" }, /AWS_ENDPOINT_URL\b/],
  ]) {
    const client = createClient({ home: temporaryFolder(), ...s3.options, ...options });
    await assert.rejects(client.status(), { code: "INVALID_CONFIG", message });
  }
  assert.equal(s3.log.length, 0);
});

test("AWS gets the bucket in the host name, unless it has a dot", () => {
  const url = (vault, awsRegion) => bucketUrl(resolveSettings({ home: "/unused", vault, awsRegion }).vault).href;
  assert.equal(url("s3://my-bucket/a"), "https://my-bucket.s3.us-east-1.amazonaws.com/");
  assert.equal(url("s3://my.bucket", "eu-west-1"), "https://s3.eu-west-1.amazonaws.com/my.bucket/");
  assert.equal(url("s3://abc", "cn-north-1"), "https://abc.s3.cn-north-1.amazonaws.com.cn/");
});

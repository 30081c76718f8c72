import assert from "node:assert/strict";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { colonyAgent, filesUnder } from "../support/agent.js";
import { API_KEY, refusal } from "../support/colony-server.js";
import { proxiedAgent } from "../support/proxy.js";

const STATUS = { action: "status" };
const signIns = (colony) => colony.log.filter(({ route }) => route === "/auth/token").length;
const onVault = (fate) => (request) => (request.route.startsWith("/vault") ? fate : undefined);

test("the token is cached privately, renewed once on a 401, and survives a damaged cache", async (t) => {
  const { colony, agent } = await colonyAgent(t);
  await agent.backup({ a: "text" });
  await agent.restore();
  assert.equal(signIns(colony), 1);
  const [tokenFile] = filesUnder(join(agent.home, "cache/tokens"));
  assert.equal(statSync(tokenFile).mode & 0o777, 0o600);
  assert.ok(!`${tokenFile}${readFileSync(tokenFile)}`.includes(API_KEY));
  colony.tokens.clear();
  await agent.restore();
  assert.equal(signIns(colony), 2);
  writeFileSync(tokenFile, "{");
  await agent.restore();
  colony.intercept = onVault(refusal(401, "AUTH_INVALID_TOKEN"));
  await agent.fails(STATUS, "AUTH_INVALID_TOKEN");
  assert.equal(signIns(colony), 4);
});

test("another key does not use the cached token", async (t) => {
  const { agent } = await colonyAgent(t);
  await agent.ok(STATUS);
  await agent.with({ COLONY_MEMORY_API_KEY: "col_other" }).fails(STATUS, "AUTH_INVALID_KEY", /API_KEY/);
});

test("the older variable names work, and an empty variable counts as unset", async (t) => {
  const { colony, agent } = await colonyAgent(t);
  const env = { COLONY_MEMORY_API_KEY: "", COLONY_MEMORY_API_BASE: "", COLONY_API_KEY: `${API_KEY}\r` };
  const usage = await agent.with({ ...env, COLONY_API_BASE: `${colony.base}/` }).ok(STATUS);
  assert.deepEqual(usage, { quota_bytes: 0, used_bytes: 0, available_bytes: 0, file_count: 0 });
});

test("a 429 is answered at once with retry_after, and never retried at sign-in", async (t) => {
  const { colony, agent } = await colonyAgent(t, {}, { writeLimit: 0 });
  const error = await agent.fails({ action: "backup", documents: { a: "" } }, "RATE_LIMITED");
  assert.deepEqual([error.retryable, error.retry_after, colony.writes.length], [true, 1800, 1]);
  colony.intercept = () => refusal(429, "RATE_LIMITED", { "retry-after": "0" });
  await agent.elsewhere().fails(STATUS, "RATE_LIMITED");
  assert.equal(signIns(colony), 2);
});

test("passing faults are retried", async (t) => {
  const { colony, agent } = await colonyAgent(t, { COLONY_MEMORY_TIMEOUT: "6" });
  await agent.backup({ a: "text" });
  for (const fault of ["drop", "hang", refusal(503, "DOWN"), refusal(429, "SLOW", { "retry-after": "1" })]) {
    const faults = [fault];
    colony.intercept = () => faults.pop();
    assert.deepEqual(await agent.restore(), { a: "text" });
  }
});

test("an outage is never absence", async (t) => {
  const { colony, agent } = await colonyAgent(t, { COLONY_MEMORY_TIMEOUT: "0.5" });
  await agent.with({ COLONY_MEMORY_TIMEOUT: "" }).backup({ a: "text" });
  const html = (status) => ({ status, body: "<html>proxy</html>" });
  for (const fault of ["drop", "hang", html(503), html(404), html(200), { status: 200, body: {} }]) {
    colony.intercept = ({ name }) => (name ? fault : undefined);
    await Promise.all(
      ["restore", "latest", "list_snapshots", "prune"].map(async (action) => {
        assert.equal((await agent.fails({ action }, "VAULT_UNAVAILABLE")).retryable, true);
      }),
    );
  }
});

test("a listing that announces more than it gives drives no delete", async (t) => {
  const { colony, agent } = await colonyAgent(t);
  for (const a of "123") await agent.backup({ a });
  colony.log = [];
  for (const more of [{ has_more: true }, { next_cursor: "again" }, { total: 9 }]) {
    colony.intercept = ({ route }) => route === "/vault/files" && { status: 200, body: { items: [], ...more } };
    await agent.fails({ action: "prune", keep: 1 }, "VAULT_UNAVAILABLE", /more files/);
  }
  assert.deepEqual(colony.writes, []);
});

test("refusals keep the API's code, and echo neither secrets nor the request", async (t) => {
  const { colony, agent } = await colonyAgent(t, {}, { karma: -1 });
  await agent.fails({ action: "backup", documents: { a: "" } }, "KARMA_TOO_LOW");
  const [token] = colony.tokens;
  for (const [status, detail] of [
    [400, `bad ${API_KEY} ${token} \x1b[31m`],
    [422, [{ input: "private text" }]],
  ]) {
    colony.intercept = () => ({ status, body: { detail } });
    const { message } = await agent.fails(STATUS, `HTTP_${status}`);
    for (const secret of [API_KEY, token, "private text", "\x1b"]) assert.ok(!message.includes(secret));
  }
});

test("a redirect is not followed", async (t) => {
  const { colony, agent } = await colonyAgent(t);
  const { colony: other } = await colonyAgent(t);
  colony.intercept = () => ({ status: 307, headers: { location: `${other.base}/auth/token` } });
  await agent.fails(STATUS, "VAULT_UNAVAILABLE", /redirect/);
  assert.equal(other.connections, 0);
});

test("HTTPS_PROXY and NO_PROXY are honoured, and plain http never uses the proxy", async (t) => {
  const { agent, env, tunnels } = await proxiedAgent(t);
  await agent.with({ NO_PROXY: "example.test,127.0.0.1" }).ok(STATUS);
  await (await colonyAgent(t, env)).agent.ok(STATUS);
  assert.equal(tunnels.length, 0);
  await agent.ok(STATUS);
  assert.equal(tunnels.length, 1);
  assert.equal(tunnels[0].authorization, undefined);
  await agent.with({ NODE_EXTRA_CA_CERTS: "" }).fails(STATUS, "VAULT_UNAVAILABLE", /CERT/);
});

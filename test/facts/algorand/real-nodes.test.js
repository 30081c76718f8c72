import assert from "node:assert/strict";
import { test } from "node:test";
import { endpointOf } from "../../../src/facts/algorand/service.ts";
import { Agent } from "../../support/agent.js";
import { AlgorandServer, LOCALNET_TOKEN } from "../../support/algorand-server.js";
import { standIn, variablesFor } from "../../support/chain.js";
import { keysOf, sql } from "../../support/facts.js";

const mutable = (value, key = "k") => ({ key, value, tier: "mutable" });
const permanent = (value, key = "k") => ({ key, value, tier: "permanent" });

/** Returns a function after which the node tells what it tells now, until it has been waited for so often. */
function rememberNode(server, address) {
  const { round } = server.ledger;
  const account = { round, amount: server.ledger.balance(address), "created-assets": server.ledger.assetsOf(address) };
  return (waits) => {
    server.intercept = ({ service, route }, serve) => {
      if (service !== "algod" || waits === 0) return serve();
      if (route.includes("wait-for-block")) {
        waits--;
        return { body: { "last-round": round } };
      }
      if (route === `GET /v2/accounts/${address}`) return { body: account };
      return route.endsWith("params") ? { body: { ...serve().body, "last-round": round } } : serve();
    };
  };
}

test("a fee by the byte covers the signed transaction, alone and in a group", async (t) => {
  for (const feePerByte of [3, 80]) {
    const { me, server, address } = await standIn(t, { feePerByte });
    await me.write(mutable("v"));
    await me.write(permanent("x".repeat(1000)));
    assert.deepEqual([server.paidBy(address).length, server.ledger.state.assets.size], [5, 0]);
  }
});

test("a node that lags is waited for, and gets no second asset", async (t) => {
  for (const [genesisId, sameMachine] of [
    ["dockernet-v1", true],
    ["testnet-v1.0", true],
    ["dockernet-v1", false],
  ]) {
    const { me, machine, server, address, fledge } = await standIn(t, { genesisId }, { timeout: 5 });
    await fledge.fund();
    const fallBehind = rememberNode(server, address);
    await me.write(mutable("one"));
    const writer = sameMachine ? me : machine();
    fallBehind(Infinity);
    assert.ok((await writer.fails("write", mutable("two"), "CHAIN_UNAVAILABLE", /has not reached round/)).retryable);
    fallBehind(2);
    const { result, warnings } = await writer.reply("write", mutable("two"));
    assert.deepEqual([result?.key, warnings], ["k", undefined]);
    assert.deepEqual([server.ledger.state.assets.size, await machine().value("k")], [1, "two"]);
  }
});

test("an indexer on another network is refused, whether or not it serves blocks", async (t) => {
  const { me, machine, server } = await standIn(t);
  await me.write(permanent("v"));
  const foreign = await standIn(t);
  await foreign.me.write({ items: [mutable("v")] });
  while (foreign.server.ledger.round < server.ledger.round) foreign.server.makeBlock();
  const noBlocks = ({ route }, serve) => (route.includes("/blocks/") ? { status: 404, body: {} } : serve());
  for (const intercept of [undefined, noBlocks]) {
    foreign.server.intercept = intercept;
    const other = machine({ indexerUrl: foreign.urls.indexer });
    await other.fails("list", {}, "CHAIN_UNAVAILABLE", /different networks/);
    await other.fails("recall", { key: "k" }, "CHAIN_UNAVAILABLE", /different networks/);
  }
});

test("a scan that is cut off goes on where it stopped, and then reads what came meanwhile", async (t) => {
  const { me, machine, server } = await standIn(t, { pageSize: 2 });
  await me.write({ items: [permanent("x".repeat(2000), "long"), ...[..."abcd"].map((key) => permanent("v", key))] });
  const other = machine();
  let pagesLeft = 0;
  server.intercept = ({ service }, serve) =>
    service === "indexer" && pagesLeft-- <= 0 ? { status: 404, body: {} } : serve();
  for (const _ of [1, 2]) {
    pagesLeft = 2;
    await other.fails("list", {}, "CHAIN_UNAVAILABLE");
  }
  pagesLeft = Infinity;
  await me.write(permanent("new", "a"));
  pagesLeft = 4;
  assert.deepEqual(keysOf((await other.list()).memories).sort(), ["a", "b", "c", "d", "long"]);
  pagesLeft = Infinity;
  assert.deepEqual([await other.value("a"), await other.value("long")], ["new", "x".repeat(2000)]);
  assert.deepEqual(sql(other.home, "SELECT name FROM meta WHERE name GLOB 'chain page *'"), []);
});

test("a refusal is retryable if it passes by itself", async (t) => {
  const { me, server, fledge } = await standIn(t);
  await fledge.fund();
  for (const [message, retryable] of [
    ["TransactionPool.checkPendingQueueSize: transaction pool has reached capacity", true],
    ["TransactionPool.Remember: TransactionPool.ingest: no pending block evaluator", true],
    ["TransactionPool.Remember: fee 1000 below threshold 1400 (2 per byte * 700 bytes)", true],
    ["TransactionPool.Remember: txn dead: round 90 outside of 95--1095", true],
    ["operation not available during catchup", true],
    ["TransactionPool.Remember: overspend", false],
  ]) {
    server.intercept = ({ route }, serve) =>
      route === "POST /v2/transactions" ? { status: 400, body: { message } } : serve();
    assert.equal((await me.fails("write", mutable("v"), "CHAIN_UNAVAILABLE")).retryable, retryable, message);
  }
});

test("an empty token means that none is sent", async (t) => {
  const server = await AlgorandServer.start({ token: undefined });
  t.after(() => server.stop());
  const agent = new Agent({ ...variablesFor(server.urls), ALGOD_TOKEN: "", INDEXER_TOKEN: "", KMD_TOKEN: "" });
  await agent.ok({ action: "memory_write", ...mutable("v") });
  assert.equal((await agent.ok({ action: "memory_recall", key: "k" })).value, "v");
  assert.equal(endpointOf("algod", { algodToken: "" }).token, LOCALNET_TOKEN);
});

import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Agent, fixture, temporaryFolder, warningCodes } from "../../support/agent.js";
import { AlgorandServer } from "../../support/algorand-server.js";
import { optionsFor, standIn, variablesFor } from "../../support/chain.js";
import { clock, keeper, keysOf } from "../../support/facts.js";

const SUBMIT = "POST /v2/transactions";
const SHORT = { timeout: 2 };
const mutable = (value, key = "k") => ({ key, value, tier: "mutable" });
const permanent = (value, key = "k") => ({ key, value, tier: "permanent" });
const failing = (name, answer) => (request, serve) => (request.service === name ? answer : serve());
/** A 404 is not retried, which keeps these tests short. */
const OUT = { status: 404, body: { message: "gone" } };

/** The next submission goes through (or not), and from then on the node gives no answer of use. */
function loseReply(server, { lands = true } = {}) {
  let lost = false;
  server.intercept = async (request, serve) => {
    if (lost) return { status: 418, body: {} };
    if (request.route !== SUBMIT) return serve();
    if (lands) await serve();
    lost = true;
    return "drop";
  };
  return () => Object.assign(server, { intercept: undefined });
}

test("a dead or broken service is CHAIN_UNAVAILABLE, never an absence or a short list", async (t) => {
  const { server, me, machine, address } = await standIn(t, {}, SHORT);
  await me.write(mutable("v"));
  for (const answer of [OUT, { body: {} }, { body: Buffer.from("<html>") }]) {
    for (const service of ["algod", "indexer"]) {
      server.intercept = failing(service, answer);
      for (const [action, args] of [
        ["recall", { key: "k" }],
        ["list", {}],
        ["forget", { key: "k" }],
      ]) {
        await machine().fails(action, args, "CHAIN_UNAVAILABLE", new RegExp(`${service.toUpperCase()}_URL`));
      }
    }
  }
  server.intercept = (request, serve) => (request.route.includes("/accounts/") ? OUT : serve());
  await machine().fails("write", mutable("w"), "CHAIN_UNAVAILABLE");
  const withheld = { body: { amount: 9e6, "total-created-assets": 1 } };
  server.intercept = (request, serve) => (request.route.endsWith(address) ? withheld : serve());
  await me.fails("write", mutable("w"), "CHAIN_UNAVAILABLE", /leaves out/);
  server.intercept = (request, serve) => (request.query.has("next") ? OUT : serve());
  await machine().fails("list", {}, "CHAIN_UNAVAILABLE");
  assert.equal(server.paidBy(address).length, 1);
  await server.stop();
  assert.equal((await me.fails("recall", { key: "k" }, "CHAIN_UNAVAILABLE", /ECONNREFUSED/)).retryable, true);
});

test("local facts and ranked recall ask nothing of the chain", async (t) => {
  const { server, me } = await standIn(t);
  await me.write(permanent("Founded in Lisbon"));
  server.requests.length = 0;
  await me.write({ key: "local", value: "v", ttl: 1 });
  await me.promote({ key: "local" });
  assert.equal(await me.value("local"), "v");
  assert.deepEqual(await me.find("lisbon"), ["k"]);
  assert.deepEqual(keysOf((await me.list({ tier: "durable" })).memories), ["local"]);
  assert.equal((await me.forget({ key: "local" })).erased, true);
  assert.deepEqual(server.requests, []);
});

test("with no chain configured or ever used, nothing connects and algosdk does not load", async (t) => {
  const guard = join(temporaryFolder(), "guard.cjs");
  writeFileSync(
    guard,
    `require("node:net").Socket.prototype.connect = () => process.exit(70);
     process.on("exit", () => Object.keys(require.cache).some((path) => path.includes("algosdk")) && process.reallyExit(71));`,
  );
  const agent = new Agent({ NODE_OPTIONS: `--require ${JSON.stringify(guard)}` });
  await agent.ok({ action: "memory_write", key: "k", value: "v" });
  await agent.ok({ action: "memory_list" });
  await agent.fails({ action: "memory_recall", key: "none" }, "MEMORY_NOT_FOUND");
  await agent.fails({ action: "memory_forget", key: "none" }, "MEMORY_NOT_FOUND");
  assert.equal(existsSync(join(agent.home, "chain-identity.json")), false);

  // Looking at an empty chain is not using it. The last steps show that both guards trip.
  const configured = agent.with({ ...variablesFor((await standIn(t)).urls), NODE_OPTIONS: "" });
  await configured.ok({ action: "memory_list" });
  await agent.ok({ action: "memory_list" });
  await configured.ok({ action: "memory_write", ...permanent("v") });
  const guarded = configured.with({ NODE_OPTIONS: agent.env.NODE_OPTIONS });
  assert.equal((await guarded.command([], '{"action":"memory_list"}')).code, 70);
  assert.equal((await guarded.elsewhere().command([], '{"action":"memory_list"}')).code, 71);
});

test("a recall sees this machine's writes while the indexer stands still", async (t) => {
  const { server, me, machine } = await standIn(t, {}, SHORT);
  await me.write({ items: [mutable("old", "m"), permanent("old", "p"), permanent("old", "gone")] });
  await me.list();
  server.stalledAt = server.ledger.round;
  await me.write({ items: [mutable("new", "m"), permanent("new", "p"), mutable("new", "fresh")] });
  await me.forget({ key: "gone", tier: "permanent" });
  for (const othersWrote of [false, true]) {
    if (othersWrote) server.makeBlock();
    const reply = await me.reply("list");
    assert.deepEqual(
      reply.result.memories.map(({ value }) => value),
      ["new", "new", "new"],
    );
    assert.deepEqual(warningCodes(reply), othersWrote ? ["INDEXER_BEHIND"] : []);
    assert.equal(await me.value("m"), "new");
    await me.fails("recall", { key: "gone" }, "MEMORY_NOT_FOUND");
  }
  await machine().fails("recall", { key: "fresh" }, "CHAIN_UNAVAILABLE", /3 rounds behind/);
  await machine().fails("list", {}, "CHAIN_UNAVAILABLE", /behind/);
  await machine().write(mutable("newer", "fresh"));
  assert.equal(server.ledger.state.assets.size, 2);
});

test("another machine waits for a lagging indexer, and later reads only what is new", async (t) => {
  const { server, me, machine } = await standIn(t, { lagMs: 400, pageSize: 1, blocks: "on wait" });
  await me.write(permanent("old"));
  await me.write(permanent("new"));
  const other = machine();
  assert.equal(await other.value("k"), "new");
  server.requests.length = 0;
  await other.fails("recall", { key: "none" }, "MEMORY_NOT_FOUND");
  const asked = server.requests.filter(({ service, route }) => service === "indexer" && route.includes("accounts"));
  assert.deepEqual(
    asked.map(({ query }) => Number(query.get("min-round"))),
    [server.ledger.round + 1],
  );
});

test("writing needs no indexer", async (t) => {
  const { server, me } = await standIn(t);
  server.intercept = failing("indexer", OUT);
  await me.write(mutable("a"));
  assert.deepEqual(warningCodes(await me.reply("write", mutable("b"))), ["INDEXER_UNAVAILABLE"]);
  assert.equal(server.ledger.state.assets.size, 1);
});

test("a reply that is lost once is made good within the action", async (t) => {
  const { server, me, address } = await standIn(t);
  const seen = new Set();
  server.intercept = async (request, serve) => {
    const [answer, sent] = [await serve(), request.body.toString("hex")];
    return request.route === SUBMIT && !seen.has(sent) && seen.add(sent) ? "drop" : answer;
  };
  await me.write(mutable("v"));
  assert.equal(server.paidBy(address).length, 1);
  assert.equal(server.ledger.balance(address), 9_999_000);
});

const REPEATED = [
  ["creation", undefined, "write", mutable("v"), 1],
  ["update", mutable("old"), "write", mutable("v"), 1],
  ["paged save", undefined, "write", permanent("v".repeat(900)), 3],
  ["promotion", { key: "k", value: "v" }, "promote", { key: "k", tier: "mutable" }, 1],
  ["destruction", mutable("old"), "forget", { key: "k" }, 1],
  ["tombstone", permanent("old"), "forget", { key: "k", tier: "permanent" }, 1],
];

for (const [name, first, action, args, fees] of REPEATED) {
  test(`a lost reply is paid for once, whatever became of the ${name}`, async (t) => {
    const fates = [
      {},
      { lands: false },
      { forgetful: true },
      { forgetful: true, rounds: 1001 },
      { lands: false, rounds: 1001 },
      { blocks: "on wait" },
    ];
    const tried = fates.map(async ({ lands, rounds = 0, ...settings }) => {
      const { server, me, machine, fledge, address } = await standIn(t);
      await fledge.fund();
      if (first) await me.write(first);
      const before = server.paidBy(address).length;
      const mend = loseReply(Object.assign(server, settings), { lands });
      await me.fails(action, args, "CHAIN_UNAVAILABLE", /may have reached the chain/);
      if (action === "promote") assert.equal((await me.recall({ key: "k" })).tier, "durable");
      mend();
      for (let round = 0; round < rounds; round++) server.makeBlock();
      await me[action](args);
      assert.equal(server.paidBy(address).length - before, fees);
      assert.deepEqual(keysOf((await machine().list()).memories), action === "forget" ? [] : ["k"]);
    });
    await Promise.all(tried);
  });
}

test("while neither the node nor the indexer can tell a write's fate, it is not paid again", async (t) => {
  const { server, me, fledge, address } = await standIn(t, {}, SHORT);
  await fledge.fund();
  Object.assign(server, { forgetful: true, stalledAt: server.ledger.round });
  const mend = loseReply(server);
  await me.fails("write", mutable("v"), "CHAIN_UNAVAILABLE");
  mend();
  await me.fails("write", mutable("v"), "CHAIN_UNAVAILABLE", /behind/);
  server.stalledAt = undefined;
  await me.write(mutable("v"));
  assert.equal(server.paidBy(address).length, 1);
});

test("a write that never arrived is not sent behind the user's back", async (t) => {
  const { server, me, fledge, address } = await standIn(t);
  await fledge.fund();
  const mend = loseReply(server, { lands: false });
  await me.fails("write", permanent("regretted"), "CHAIN_UNAVAILABLE");
  mend();
  await me.fails("recall", { key: "k" }, "MEMORY_NOT_FOUND");
  await me.write(permanent("v", "other"));
  assert.equal(server.paidBy(address).length, 1);
});

test("a process that is killed as it sends leaves the next one nothing to pay", async (t) => {
  const { server, fledge, identity, address, urls } = await standIn(t);
  await fledge.fund();
  server.stalledAt = server.ledger.round;
  const agent = new Agent({ ...variablesFor(urls), COLONY_MEMORY_CHAIN_IDENTITY: identity.path });
  const request = { action: "memory_write", ...permanent("v") };
  const child = agent.start();
  server.intercept = (asked, serve) => {
    if (asked.route === SUBMIT) child.kill("SIGKILL");
    return serve();
  };
  child.stdin.end(JSON.stringify(request));
  assert.deepEqual(await once(child, "close"), [null, "SIGKILL"]);
  server.intercept = undefined;
  const { txid } = await agent.ok(request);
  assert.deepEqual(
    server.paidBy(address).map(({ id }) => id),
    [txid],
  );
});

test("what is refused or unconfirmed removes nothing and writes nothing", async (t) => {
  const { server, me } = await standIn(t);
  await me.write({ items: [mutable("v", "m"), { key: "local", value: "v" }] });
  server.intercept = (request, serve) =>
    request.route === SUBMIT ? { status: 400, body: { message: "not today" } } : serve();
  await me.fails("forget", { key: "m" }, "CHAIN_UNAVAILABLE", /refused it: "not today"/);
  await me.fails("promote", { key: "m", tier: "permanent" }, "CHAIN_UNAVAILABLE", /refused/);
  await me.fails("write", { items: [{ key: "new", value: "v" }, permanent("v")] }, "CHAIN_UNAVAILABLE");
  Object.assign(server, { intercept: undefined, blocks: "never" });
  await me.fails("promote", { key: "local", tier: "permanent" }, "CHAIN_UNAVAILABLE", /not confirmed/);
  const tiers = async () => (await me.list()).memories.map(({ key, tier }) => `${key} ${tier}`).sort();
  assert.deepEqual(await tiers(), ["local durable", "m mutable"]);
  server.makeBlock();
  assert.deepEqual(await tiers(), ["local permanent", "m mutable"]);
});

test("a local write made during a promotion is not lost", async (t) => {
  const { server, me, fledge } = await standIn(t);
  await fledge.fund();
  await me.write({ key: "k", value: "promoted" });
  server.intercept = async (request, serve) => {
    if (request.route === SUBMIT) await me.write({ key: "k", value: "later" });
    return serve();
  };
  await me.fails("promote", { key: "k", tier: "mutable" }, "CONFLICT");
  assert.equal(await me.value("k"), "later");
});

test("off a local network, an empty wallet is told what it needs, and KMD is not asked", async (t) => {
  const { server, me, address } = await standIn(t, { genesisId: "testnet-v1.0" });
  const error = await me.fails("write", mutable("v"), "CHAIN_UNAVAILABLE", new RegExp(`${address} needs 0.201 Algo`));
  assert.equal(error.retryable, false);
  server.ledger.state.balances.set(address, 201_000);
  await me.write(mutable("v"));
  await me.fails("write", permanent("v", "p"), "CHAIN_UNAVAILABLE", /needs 0.001 Algo/);
  await me.forget({ key: "k" });
  server.feePerByte = 1000;
  await me.fails("write", permanent("v"), "CHAIN_UNAVAILABLE", /fee above/);
  assert.ok(server.requests.every(({ service }) => service !== "kmd"));
});

test("KMD's handle is released, and its failure is told", async (t) => {
  const { server, me, address } = await standIn(t);
  server.intercept = (request, serve) => (request.route.endsWith("/sign") ? OUT : serve());
  await me.fails("write", permanent("v"), "CHAIN_UNAVAILABLE", new RegExp(`${address} needs 0.101 Algo.*KMD_URL`));
  server.intercept = undefined;
  await me.write(permanent("v"));
  assert.equal(server.handles.size, 0);
});

test("a URL's path and the tokens are used, and never shown", async (t) => {
  const token = "token-of-ours";
  const { server, me } = await standIn(
    t,
    { prefix: "/key-in-the-path", token },
    { algodToken: token, indexerToken: token, kmdToken: token },
  );
  await me.write(mutable("v"));
  await me
    .with({ indexerToken: "wrong-token" })
    .fails("list", {}, "CHAIN_UNAVAILABLE", /^(?!.*wrong-token).*INDEXER_TOKEN/);
  server.intercept = () => ({ status: 400, body: { message: `no /key-in-the-path for ${token}` } });
  await me.fails("list", {}, "CHAIN_UNAVAILABLE", /"no \/… for …"/);
});

test("a damaged identity is never replaced, used or shown", async (t) => {
  const { server, me, identity } = await standIn(t);
  await me.write(mutable("v"));
  const good = JSON.parse(readFileSync(identity.path, "utf8"));
  const other = fixture("fledge.json").identity;
  const mixed = Object.keys(good).map((member) => JSON.stringify({ ...good, [member]: other[member] }));
  const misspelt = JSON.stringify({ ...good, mnemonic: good.mnemonic.replace(/^\w+/, "zzzz") });
  server.requests.length = 0;
  for (const text of ["", "[]", JSON.stringify(good).slice(0, -30), misspelt, ...mixed]) {
    writeFileSync(identity.path, text);
    const { message } = await me.fails("write", mutable("w"), "INTEGRITY_FAILED", /left as it is/);
    assert.ok(!message.includes(good.privateKey) && !message.includes(good.mnemonic.slice(-20)));
    assert.equal(readFileSync(identity.path, "utf8"), text);
  }
  rmSync(identity.path);
  await me.fails("list", {}, "FILE_ERROR", /no identity/);
  assert.deepEqual([existsSync(identity.path), server.requests], [false, []]);
});

test("the first use makes an identity, and says to keep it", async (t) => {
  const { urls } = await standIn(t);
  const me = keeper(optionsFor(urls));
  assert.deepEqual(warningCodes(await me.reply("write", mutable("v"))), ["NEW_IDENTITY"]);
  assert.equal(
    await keeper({ ...optionsFor(urls), chainIdentity: join(me.home, "chain-identity.json") }).value("k"),
    "v",
  );
});

test("notes for another key are reported, and an asset keeps its last good value", async (t) => {
  const { me, fledge } = await standIn(t);
  const { asset_id } = await me.write(mutable("good"));
  fledge.envelopes = { seal: () => fixture("fledge.json").envelopes[0].envelope };
  await fledge.update(asset_id, "k", "unreadable");
  await fledge.create("blank", "unreadable");
  const reply = await me.reply("list");
  assert.deepEqual(
    [reply.result.memories.map(({ value }) => value), warningCodes(reply)],
    [["good"], ["UNREADABLE_NOTE"]],
  );
  assert.equal((await me.forget({ key: "blank" })).tier, "mutable");
});

test("another network, or a LocalNet that was reset, takes no copy away", async (t) => {
  for (const sameGenesis of [false, true]) {
    const { server, me } = await standIn(t);
    await me.write({ items: [mutable("only copy"), permanent("v", "stray")] });
    const next = await AlgorandServer.start();
    t.after(() => next.stop());
    if (sameGenesis) next.ledger.genesisHash = server.ledger.genesisHash;
    const moved = me.with(optionsFor(next.urls));
    const reply = await moved.reply("recall", { key: "k" });
    assert.deepEqual([reply.result.value, warningCodes(reply)[0]], ["only copy", "OTHER_CHAIN"]);
    await moved.promote({ key: "k", tier: "mutable" });
    assert.equal(next.ledger.state.assets.size, 1);
    await moved.fails("forget", { key: "stray" }, "IMMUTABLE", /another network/);
    await moved.forget({ key: "stray", tier: "permanent" });
    assert.deepEqual(keysOf((await moved.list()).memories), ["k"]);
  }
});

test("a chain fact shows again when the ephemeral one that covered it expires", async (t) => {
  const setHours = clock(t);
  const { me } = await standIn(t);
  await me.write(permanent("lasting"));
  await me.write({
    items: [
      { key: "k", value: "brief" },
      { key: "expired", value: "v" },
    ],
    ttl: 1,
  });
  setHours(2);
  assert.equal(await me.value("k"), "lasting");
  await me.fails("promote", { key: "expired", tier: "mutable" }, "MEMORY_NOT_FOUND");
});

test("a local fact that covers an asset is forgotten with the chain down, and the asset stays hidden", async (t) => {
  const { server, me } = await standIn(t);
  await me.write(mutable("older"));
  await me.write({ key: "k", value: "newer" });
  server.intercept = () => OUT;
  assert.deepEqual(warningCodes(await me.reply("forget", { key: "k" })), ["CHAIN_UNAVAILABLE", "STILL_ON_CHAIN"]);
  server.intercept = undefined;
  await me.fails("recall", { key: "k" }, "MEMORY_NOT_FOUND");
  await me.forget({ key: "k", tier: "mutable" });
  assert.equal(server.ledger.state.assets.size, 0);
});

test("forgetting a fact whose promotion went unanswered does not claim to erase it", async (t) => {
  const { server, me, fledge } = await standIn(t);
  await fledge.fund();
  await me.write({ key: "k", value: "v" });
  const mend = loseReply(server);
  await me.fails("promote", { key: "k", tier: "permanent" }, "CHAIN_UNAVAILABLE");
  assert.equal((await me.forget({ key: "k" })).erased, false);
  mend();
  const reply = await me.reply("list");
  assert.deepEqual([reply.result.memories, warningCodes(reply)], [[], ["STILL_ON_CHAIN"]]);
});

test("a note without a time is still a fact", async (t) => {
  const { me, fledge } = await standIn(t);
  await fledge.fund();
  await fledge.pay(fledge.permanentNote("k", "v", { created: undefined }));
  assert.equal(await me.value("k"), "v");
});

test("an import puts nothing on the chain, and an export leaves chain facts out", async (t) => {
  const { server, me, urls, identity } = await standIn(t);
  await me.write({ items: [permanent("v"), { key: "local", value: "v" }] });
  server.requests.length = 0;
  const agent = new Agent({
    ...variablesFor(urls),
    COLONY_MEMORY_HOME: me.home,
    COLONY_MEMORY_CHAIN_IDENTITY: identity.path,
  });
  assert.match(
    (await agent.command(["memory-import"], JSON.stringify(mutable("v", "new")))).stderr,
    /Line 1: an import/,
  );
  assert.equal(JSON.parse((await agent.command(["memory-export"])).stdout).key, "local");
  assert.deepEqual(server.requests, []);
});

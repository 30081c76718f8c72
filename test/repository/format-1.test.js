import assert from "node:assert/strict";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { colonyAgent, fixture, noise, warningCodes } from "../support/agent.js";
import { refusal } from "../support/colony-server.js";
import { crashingAt, intercepted, MemoryVault, machine } from "../support/memory-vault.js";

const vectors = fixture("format-1.json");
const POINTER = "cmem.default.latest.json";
const DAY = 24 * 3600 * 1000;
const manifestOf = (id) => `cmem.default.${id}.manifest.json`;
const partOf = (id) => `cmem.default.${id}.p0.json`;

async function withHistory(t, texts, env = {}) {
  const { colony, agent } = await colonyAgent(t, { COLONY_MEMORY_FORMAT: "1", ...env });
  const ids = [];
  for (const a of texts) ids.push((await agent.backup({ a })).snapshot_id);
  const edit = (name, change) =>
    colony.store(name, JSON.stringify({ ...JSON.parse(colony.files.get(name).content), ...change }));
  colony.log = [];
  return { colony, agent, ids, edit };
}

test("a backup writes parts, manifest and pointer in order; a delete moves the pointer, then manifest, then parts", async (t) => {
  const { colony, agent, ids } = await withHistory(t, "1");
  const { snapshot_id: id } = await agent.backup({ a: "2" });
  for (const _ of "twice") await agent.ok({ action: "delete_snapshot", snapshot_id: id });
  const order = [partOf(id), manifestOf(id), POINTER];
  assert.deepEqual(
    colony.writes.map(({ name }) => name),
    [...order, ...order.toReversed()],
  );
  assert.deepEqual(await agent.ask({ action: "restore" }), { status: "ok", result: { a: "1" } });
  assert.equal(await agent.ok({ action: "delete_snapshot", snapshot_id: ids[0] }), null);
  assert.equal(colony.files.size, 0);
});

test("prune keeps five by default, and the newest even at 0", async (t) => {
  const { agent, ids } = await withHistory(t, "1234567");
  assert.equal(await agent.ok({ action: "prune" }), 2);
  assert.equal(await agent.ok({ action: "prune", keep: 0 }), 4);
  assert.deepEqual(await agent.ids(), [ids[6]]);
});

test("a wrong clock costs no snapshot", async (t) => {
  const vault = new MemoryVault();
  const { ok } = machine({ format: 1 });
  t.mock.timers.enable({ apis: ["Date"] });
  for (const year of ["2026", "2099", "1999", "2027"]) {
    t.mock.timers.setTime(Date.parse(year));
    await ok(vault, { action: "backup", documents: { year }, prune_keep: 2 });
    assert.deepEqual(await ok(vault, { action: "restore" }), { year });
  }
  const listed = await ok(vault, { action: "list_snapshots" });
  assert.deepEqual(
    listed.map((info) => info.created_at.slice(0, 4)),
    ["2027", "1999"],
  );
});

test("the pointer, not the id, says which is newest", async (t) => {
  const { agent, ids, edit } = await withHistory(t, "123");
  edit(manifestOf(ids[1]), { parent: undefined });
  edit(POINTER, { snapshot_id: ids[0] });
  assert.equal((await agent.ids())[0], ids[0]);
  assert.equal(await agent.ok({ action: "prune", keep: 1 }), 2);
  assert.deepEqual(await agent.restore(), { a: "1" });
});

test("a dangling or damaged pointer is read past, with a warning", async (t) => {
  const { colony, agent, ids } = await withHistory(t, "12");
  colony.files.delete(manifestOf(ids[1]));
  for (const pointer of [colony.files.get(POINTER).content, "{"]) {
    colony.store(POINTER, pointer);
    const answer = await agent.ask({ action: "restore" });
    assert.deepEqual([answer.result, warningCodes(answer)], [{ a: "1" }, ["DANGLING_POINTER"]]);
  }
});

test("prune deletes nothing unless a kept snapshot restores", async (t) => {
  const { colony, agent, ids, edit } = await withHistory(t, "123");
  edit(partOf(ids[2]), { b64: "AAAA" });
  await agent.fails({ action: "prune", keep: 1 }, "INTEGRITY_FAILED", /Nothing was pruned/);
  assert.deepEqual(colony.writes, []);
  assert.equal(await agent.ok({ action: "prune", keep: 2 }), 1);
});

test("prune counts what is gone and reports the rest", async (t) => {
  const { colony, agent, ids } = await withHistory(t, "1234");
  colony.intercept = ({ method, name }) => method === "DELETE" && name.includes(ids[1]) && refusal(403, "FORBIDDEN");
  const answer = await agent.ask({ action: "prune", keep: 1 });
  assert.deepEqual([answer.result, warningCodes(answer)], [2, ["PRUNE_INCOMPLETE"]]);
  await agent.fails({ action: "prune", keep: 1 }, "FORBIDDEN", /0 of 1/);
  await agent.fails({ action: "delete_snapshot", snapshot_id: ids[1] }, "FORBIDDEN");
  const backup = await agent.ask({ action: "backup", documents: { a: "5" }, prune_keep: 1 });
  assert.deepEqual(warningCodes(backup), ["PRUNE_INCOMPLETE"]);
});

test("prune reclaims day-old orphans, and no file that is not the snapshot's own", async (t) => {
  const { colony, agent, ids, edit } = await withHistory(t, "12");
  const [old, fresh] = ["20200101T000000000000Z-aaaaaa", "20200101T000000000000Z-bbbbbb"].map(partOf);
  const strangers = ["diary.md", "cmem.default.notes.p0.json", `${old}.md`, old.replace("default", "default-2")];
  for (const name of [old, ...strangers]) colony.store(name, "{}", new Date(Date.now() - 2 * DAY));
  colony.store(fresh, "{}", new Date(Date.now() - DAY / 2));
  edit(manifestOf(ids[0]), { part_files: ["diary.md", partOf(ids[1])] });
  await agent.fails({ action: "restore", snapshot_id: ids[0] }, "INTEGRITY_FAILED", /not its parts/);
  assert.equal(await agent.ok({ action: "prune", keep: 1 }), 1);
  assert.deepEqual(
    new Set(colony.files.keys()),
    new Set([...strangers, fresh, POINTER, partOf(ids[1]), manifestOf(ids[1])]),
  );
});

test("a full vault is pruned first, but only if that makes room", async (t) => {
  const { colony, agent, ids } = await withHistory(
    t,
    [1, 2, 3].map((seed) => noise(10_000, seed)),
  );
  colony.quota = colony.usedBytes + 100;
  await agent.fails({ action: "backup", documents: { a: noise(10_000) } }, "QuotaExceeded", /prune_keep/);
  await agent.fails({ action: "backup", documents: { a: noise(28_000) }, prune_keep: 1 }, "QuotaExceeded");
  assert.deepEqual(colony.writes, []);
  const { snapshot_id } = await agent.backup({ a: noise(9000) }, { prune_keep: 3 });
  assert.deepEqual(await agent.ids(), [snapshot_id, ids[2], ids[1]]);
});

test("stored data never inflates past its stated size, nor past the limit", async (t) => {
  const { agent, ids, edit } = await withHistory(t, "1");
  edit(partOf(ids[0]), { b64: gzipSync(Buffer.alloc(200 * 1024 * 1024)).toString("base64") });
  await agent.fails({ action: "restore" }, "INTEGRITY_FAILED", /inflate/);
  edit(manifestOf(ids[0]), { byte_size: 200 * 1024 * 1024 });
  await agent.fails({ action: "restore" }, "INPUT_TOO_LARGE", /inflate/);
  edit(manifestOf(ids[0]), { format: "colony-memory/9" });
  await agent.fails({ action: "restore" }, "UNSUPPORTED_FORMAT");
  assert.deepEqual(warningCodes(await agent.ask({ action: "list_snapshots" })), ["DAMAGED_SNAPSHOT"]);
});

test("a label that would fall into default is read, with a warning, and never written", async (t) => {
  const { colony, agent } = await withHistory(t, "1");
  await agent.fails({ action: "backup", label: "记忆", documents: { a: "" } }, "INVALID_ARGS", /share "default"/);
  await agent.fails({ action: "prune", label: "记忆" }, "INVALID_ARGS");
  assert.deepEqual(warningCodes(await agent.ask({ action: "restore", label: "记忆" })), ["LABEL_CHANGED"]);
  await agent.fails({ action: "restore", snapshot_id: "../../status?" }, "SnapshotNotFound");
  assert.deepEqual(colony.writes, []);
  assert.equal((await agent.backup({ a: "" }, { label: "x".repeat(206) })).label.length, 206);
});

test("a stripped or foreign signature warns with a seed, and is refused with COLONY_MEMORY_TRUST", async (t) => {
  const { agent, ids, edit } = await withHistory(t, "12", { COLONY_MEMORY_SIGNING_SEED: vectors.signing_seed_hex });
  const restore = { action: "restore" };
  const stranger = agent.elsewhere({ COLONY_MEMORY_SIGNING_SEED: Buffer.alloc(32, 7).toString("base64url") });
  const strict = agent.elsewhere({ COLONY_MEMORY_SIGNING_SEED: "", COLONY_MEMORY_TRUST: vectors.did_key });
  assert.deepEqual(await strict.ask(restore), { status: "ok", result: { a: "2" } });
  await strict.fails({ action: "backup", documents: { a: "" } }, "INVALID_CONFIG", /no key to sign/);
  edit(manifestOf(ids[1]), { signature: null });
  for (const _ of ["stripped", "foreign"]) {
    assert.deepEqual(warningCodes(await agent.ask(restore)), ["UNTRUSTED_SIGNER"]);
    await strict.fails(restore, "UNTRUSTED_SIGNER");
    await stranger.backup({ a: "planted" });
  }
  await strict.fails({ ...restore, verify: false }, "INVALID_ARGS", /--no-verify/);
});

test("a listing fetches its manifests together, over kept-alive connections", async (t) => {
  const { colony, agent } = await withHistory(t, "123456");
  Object.assign(colony, { delay: 200, connections: 0 });
  assert.equal((await agent.ids({ label: "default" })).length, 6);
  assert.ok(colony.roundTrips <= 3 && colony.connections < colony.log.length);
});

for (const action of ["backup", "prune", "delete_snapshot"]) {
  test(`a crash at any request of ${action} costs no good snapshot`, async () => {
    const start = new MemoryVault();
    const { ok, ask } = machine({ format: 1 });
    let snapshot_id;
    for (const a of "123") ({ snapshot_id } = await ok(start, { action: "backup", documents: { a } }));
    const [args, newest] = {
      backup: [{ documents: { a: "4", big: noise(800_000) }, prune_keep: 1 }, "34"],
      prune: [{ keep: 1 }, "3"],
      delete_snapshot: [{ snapshot_id }, "23"],
    }[action];
    for (let step = 0, crashed = true; crashed; step++) {
      for (const lands of [false, true]) {
        const vault = start.clone();
        const crash = crashingAt(vault, step, lands);
        const answer = await ask(crash.vault, { action, ...args });
        crashed = crash.happened;
        const { a } = await ok(vault, { action: "restore" });
        assert.ok(newest.includes(a));
        if (action === "backup" && answer.status === "ok") assert.equal(a, "4");
        for (const info of await ok(vault, { action: "list_snapshots" })) {
          await ok(vault, { action: "restore", snapshot_id: info.snapshot_id });
        }
      }
    }
  });
}

test("a pointer write whose reply is lost commits once", async (t) => {
  const { colony, agent } = await withHistory(t, "1");
  const fates = ["lose-reply"];
  colony.intercept = ({ method, name }) => method === "PUT" && name === POINTER && fates.pop();
  await agent.backup({ a: "2" });
  assert.equal((await agent.ids()).length, 2);
});

test("a prune beside a backup spares the snapshot that the pointer is about to name", async () => {
  const vault = new MemoryVault();
  const { ok } = machine({ format: 1 });
  await ok(vault, { action: "backup", documents: { a: "1" } });
  const racing = intercepted(vault, async ({ method, name }, perform) => {
    if (method === "put" && name === POINTER) await machine().ok(vault, { action: "prune", keep: 1 });
    return perform();
  });
  await ok(racing, { action: "backup", documents: { a: "2" } });
  assert.deepEqual(await ok(vault, { action: "restore" }), { a: "2" });
});

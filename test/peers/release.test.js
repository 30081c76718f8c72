// A machine that is not upgraded yet shares its labels with one that is.
import assert from "node:assert/strict";
import { chmodSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { generateSecret } from "../../src/crypto/age.ts";
import { colonyAgent, finished, localAgent, noise, ROOT, temporaryFolder } from "../support/agent.js";
import { contentOf, folderOf } from "../support/folders.js";
import { AgentOf, run } from "./support/tools.js";

const RELEASE_0_2_0 = "e7c4849";

const checkout = temporaryFolder();
const archive = join(temporaryFolder(), "release.tar");
await run("git", ["archive", "--output", archive, RELEASE_0_2_0], { cwd: ROOT });
await run("tar", ["-xf", archive, "-C", checkout]);
await run("npm", ["ci", "--prefer-offline"], { cwd: checkout });
const released = ({ env }) => new AgentOf([process.execPath, join(checkout, "bin/colony-memory.js")], env);

const COLONY_MEMORY_SECRET = await generateSecret();
const VAULTS = {
  "a folder vault": async () => localAgent(),
  "an encrypted folder vault": async () => localAgent({ COLONY_MEMORY_SECRET }),
  "an encrypted Colony vault": async (t) => (await colonyAgent(t, { COLONY_MEMORY_SECRET })).agent,
};

/** With what 0.2.0 does not record: a mode and a link. */
function workspace() {
  const folder = folderOf({ "AGENTS.md": "- 记忆\r\n", "run.sh": "echo hello\n", "data.bin": Buffer.from([0, 255]) });
  chmodSync(join(folder, "run.sh"), 0o755);
  symlinkSync("AGENTS.md", join(folder, "CLAUDE.md"));
  return folder;
}

async function assertRestores(reader, folder) {
  const to = temporaryFolder();
  await reader.restore({ to });
  // A link comes back from 0.2.0 as a copy.
  const [{ "CLAUDE.md": _, ...restored }, stored] = [contentOf(to, null), contentOf(folder, null)];
  assert.deepEqual(restored, stored);
  assert.ok(statSync(join(to, "CLAUDE.md")).isFile());
}

for (const [vault, open] of Object.entries(VAULTS)) {
  for (const first of ["this version", "0.2.0"]) {
    test(`${first} begins a label in ${vault}, and the two take turns`, async (t) => {
      const ours = await open(t);
      const both = [ours, released(ours.elsewhere())];
      if (first === "0.2.0") both.reverse();
      const [folder, ids] = [workspace(), []];
      for (let turn = 0; turn < 4; turn++) {
        const [writer, reader] = turn % 2 ? both.toReversed() : both;
        // Large enough to leave the root for a pack.
        folderOf({ [`notes/${turn}.md`]: noise(150_000, turn) }, folder);
        ids.unshift((await writer.ok({ action: "backup", from: [folder], message: `Turn ${turn}` })).snapshot_id);
        await assertRestores(reader, folder);
        await assertRestores(reader.elsewhere(), folder);
      }
      await both[0].ok({ action: "pin", snapshot_id: ids[3] });
      await both[1].ok({ action: "prune", keep: 2 });
      await both[0].ok({ action: "purge", names: ["notes/1.md"] });
      await both[1].ok({ action: "purge", text: "echo hello" });
      const kept = await both[1].ids();
      assert.deepEqual(kept, [ids[0], ids[1], ids[3]]);
      for (const agent of [...both, ...both.map((one) => one.elsewhere())]) {
        assert.deepEqual(await agent.ids(), kept);
        assert.equal((await agent.ok({ action: "verify" })).snapshots, 3);
        const documents = await agent.restore();
        assert.deepEqual([documents["notes/1.md"], documents["notes/3.md"]], [undefined, noise(150_000, 3)]);
        assert.doesNotMatch(documents["run.sh"], /echo hello/);
      }
    });
  }
}

test("one machine goes up a version and back, with its cache and its facts", async () => {
  const ours = localAgent({ COLONY_MEMORY_SECRET });
  const turns = [released(ours), ours, released(ours), ours];
  for (const [turn, agent] of turns.entries()) {
    if (turn > 0) assert.deepEqual(await agent.restore(), { a: `${turn - 1}` });
    await agent.backup({ a: `${turn}` });
  }
  await turns[0].ok({ action: "memory_write", key: "units", value: "Prefers metric units." });
  assert.equal((await ours.ok({ action: "memory_recall", query: "metric" }))[0].key, "units");
});

test("facts that 0.2.0 indexed are found by today's rules, though the upgrade is killed", async () => {
  const ours = localAgent();
  const items = Array.from({ length: 5000 }, (_, index) => ({ value: `setting${index}Count` }));
  await released(ours).ok({ action: "memory_write", items: [...items, { key: "it", value: "maxRetryCount" }] });
  const find = async (agent, query) => (await agent.ok({ action: "memory_recall", query })).map(({ key }) => key);
  assert.deepEqual(await find(released(ours), "retry"), []);
  const journal = join(ours.home, "facts/default/facts.db-journal");
  // The first transaction adds the new tables, and the second makes the index.
  for (let attempt = 0; attempt < 3; attempt++) {
    const child = ours.start(["memory-recall", "retry"]);
    const ended = finished(child);
    const before = statSync(journal, { throwIfNoEntry: false })?.mtimeMs;
    const isWriting = () => ![before, undefined].includes(statSync(journal, { throwIfNoEntry: false })?.mtimeMs);
    while (!isWriting() && child.exitCode === null) await nextTurn();
    await sleep(attempt * 20);
    child.kill("SIGKILL");
    assert.equal((await ended).stdout, "");
  }
  assert.deepEqual(await find(ours, "retry"), ["it"]);
  assert.equal((await ours.ok({ action: "memory_enable" })).facts, 5001);
  assert.deepEqual(await find(released(ours), "maxRetryCount"), ["it"]);
});

test("facts sync between the two versions, and so does forgetting", async () => {
  const ours = localAgent({ COLONY_MEMORY_SECRET });
  const both = [ours, released(ours.elsewhere())];
  const syncAll = async () => {
    for (const agent of [...both, ours]) await agent.ok({ action: "memory_sync" });
  };
  for (const [at, agent] of both.entries()) {
    for (const key of [`kept${at}`, `gone${at}`])
      await agent.ok({ action: "memory_write", key, value: `About ${key}` });
  }
  await syncAll();
  for (const [at, agent] of both.entries()) await agent.ok({ action: "memory_forget", key: `gone${1 - at}` });
  await syncAll();
  for (const agent of both) {
    const { memories } = await agent.ok({ action: "memory_list" });
    assert.deepEqual(memories.map(({ key }) => key).sort(), ["kept0", "kept1"]);
  }
});

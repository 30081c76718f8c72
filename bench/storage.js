// What a history costs in the vault: node --import tsx bench/storage.js HISTORY [part…]
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { generateSecret } from "../src/crypto/age.ts";
import { noise } from "../test/support/agent.js";
import { MemoryVault, machine } from "../test/support/memory-vault.js";
import { drawChart } from "./chart.js";
import { generatedVersions } from "./generated-history.js";
import { inTurns, machineLine, megabytes, onColony, printTable, readVersions } from "./support.js";

const [path, ...chosen] = process.argv.slice(2);
const versions = readVersions(path);
const notebook = versions.at(-1);
const largestFile = (colony) => Math.max(...[...colony.files.values()].map(({ size }) => size));

/** Backs up each version through the executable. */
async function replay(history, args, env, quota = 1e9) {
  const { colony, agent } = await onColony(env, { quota });
  const run = { colony, agent, bytes: [] };
  for (const documents of history) {
    await agent.backup(documents, args);
    run.bytes.push(colony.usedBytes);
    run.newest = documents;
  }
  run.writes = (colony.writes.length / run.bytes.length).toFixed(2);
  return run;
}

/** The requests of one action, with a delay that makes their order plain. */
async function observe({ colony }, agent, request) {
  await agent.ok({ action: "status" });
  Object.assign(colony, { log: [], delay: 300 });
  const result = await agent.ok(request);
  colony.delay = 0;
  return { result, trips: colony.roundTrips, bytes: colony.log.reduce((total, { bytesOut }) => total + bytesOut, 0) };
}

async function pruned(history, env) {
  const run = await replay(history, { prune_keep: 14 }, env);
  const restore = await observe(run, run.agent.elsewhere(), { action: "restore" });
  assert.deepEqual(restore.result, run.newest);
  const backup = await observe(run, run.agent, {
    action: "backup",
    documents: { ...run.newest, new: "text" },
    prune_keep: 14,
  });
  const list = await observe(run, run.agent, { action: "list_snapshots" });
  const whole = await replay([run.newest], {}, { COLONY_MEMORY_FORMAT: "1" });
  await Promise.all([run.colony.stop(), whole.colony.stop()]);
  return [
    run.writes,
    `${backup.trips} / ${restore.trips} / ${list.trips}`,
    `${(restore.bytes / whole.bytes[0]).toFixed(2)}×`,
  ];
}

async function unpruned(history, env) {
  const run = await replay(history, {}, env);
  await run.colony.stop();
  return run;
}

const parts = {
  async notebook() {
    const settings = {
      "Format 1": { COLONY_MEMORY_FORMAT: "1" },
      "Format 2": {},
      Encrypted: { COLONY_MEMORY_SECRET: await generateSecret() },
    };
    const [rows, series] = [[], []];
    for (const [name, env] of Object.entries(settings)) {
      const { bytes } = await unpruned(versions, env);
      series.push(bytes);
      rows.push([name, `${bytes.at(-1)} (${megabytes(bytes.at(-1))})`, ...(await pruned(versions, env))]);
    }
    printTable(
      ["Notebook", `Bytes for all ${versions.length} versions`, "Writes a backup", "Round trips", "Bytes to restore"],
      rows,
    );
    const chart = drawChart([
      { name: "format 1, the Python library's", colour: "#b4432f", bytes: series[0] },
      { name: "format 2", colour: "#1f6fb2", bytes: series[1] },
    ]);
    writeFileSync(new URL("../docs/vault-bytes.svg", import.meta.url), chart);
  },

  async generated() {
    const { bytes } = await unpruned(generatedVersions(notebook, 300));
    const row = [
      `${megabytes(bytes[0])} → ${megabytes(bytes.at(-1))}`,
      ...(await pruned(generatedVersions(notebook, 300))),
    ];
    printTable(["Generated: bytes for 1 → 300 versions", "Writes a backup", "Round trips", "Bytes to restore"], [row]);
  },

  async long() {
    // Filled in this process, for speed; the executable is what is timed.
    const [vault, filler, sides] = [new MemoryVault(1e9), machine(), []];
    const diary = (count) => Array.from({ length: count }, (_, line) => `- ${noise(40, line)}`).join("\n");
    const documents = (count) => ({ ...notebook, "diary.md": diary(50), "today.md": `${count} ${noise(200, count)}` });
    for (let count = 1; count <= 5000; count++) {
      await filler.backup(vault, documents(count));
      // 4,500 is where a chain is at its longest.
      if (![50, 4500, 5000].includes(count)) continue;
      const side = await onColony({}, { quota: 1e9 });
      for (const [name, { content }] of vault.files) side.colony.store(name, content);
      await side.agent.restore();
      sides.push({ ...side, count });
    }
    const restores = await inTurns(
      15,
      ...sides.map(
        ({ agent }) =>
          () =>
            agent.restore(),
      ),
    );
    const backups = await inTurns(
      15,
      ...sides.map(
        ({ agent }) =>
          (round) =>
            agent.backup(documents(-round)),
      ),
    );
    const rows = sides.map(({ colony, count }, at) => [
      count,
      `${backups[at].toFixed(0)} ms`,
      `${restores[at].toFixed(0)} ms`,
      megabytes(colony.usedBytes),
      largestFile(colony),
    ]);
    printTable(["Snapshots", "Backup", "Restore", "Vault", "Largest file"], rows);
    await Promise.all(sides.map(({ colony }) => colony.stop()));
  },

  async full() {
    function* history() {
      const files = Array.from({ length: 100 }, (_, index) => [`f${index}`, noise(40_000, index)]);
      for (let round = 0; round < 300; round++) {
        files[round % 100][1] = noise(40_000, `round ${round}`);
        yield Object.fromEntries(files);
      }
    }
    const { colony, bytes, writes } = await replay(history(), { prune_keep: 14 }, {}, 10_000_000);
    printTable(
      ["Stored", "Backups that succeeded", "Most left in a 10 MB vault", "Writes a backup"],
      [[megabytes(bytes[0]), bytes.length, megabytes(Math.max(...bytes)), writes]],
    );
    await colony.stop();
  },
};

console.log(`${machineLine()}\n`);
for (const name of chosen.length > 0 ? chosen : Object.keys(parts)) await parts[name]();

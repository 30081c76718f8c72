// Ten times the notebook, and input past each limit: node --import tsx bench/scale.js HISTORY
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { FolderVault } from "../src/vault/folder.ts";
import { EXECUTABLE, localAgent, temporaryFolder } from "../test/support/agent.js";
import { ROOT_FILE, wrapped } from "../test/support/inspect.js";
import { withPeakMemory } from "./peak-memory.js";
import { inTurns, machineLine, printTable, readVersions, timed } from "./support.js";

const MB = 1024 * 1024;
const command = [process.execPath, EXECUTABLE];
const notebook = Object.entries(readVersions(process.argv[2]).at(-1));
const backup = (documents) => Buffer.from(JSON.stringify({ action: "backup", documents }));
console.log(`${machineLine()}\n`);

const sizes = [1, 10].map((copies) => {
  const folders = Array.from({ length: copies }, (_, copy) =>
    notebook.map(([name, text]) => [`${copy}/${name}`, `${copy}${text}`]),
  );
  const documents = Object.fromEntries(folders.flat());
  return {
    agent: localAgent(),
    first: backup(documents),
    edits: [0, 1].map((edit) => backup({ ...documents, edit: `${edit}` })),
  };
});
for (const { agent, first } of sizes) await agent.ok(first);
const works = {
  "first backup": ({ first }) => [localAgent(), first],
  "backup of a small edit": ({ agent, edits }, round) => [agent, edits[round % 2]],
  "restore on a new machine": ({ agent }) => [agent.elsewhere(), '{"action":"restore"}'],
};
const growth = [];
for (const [name, work] of Object.entries(works)) {
  const turns = sizes.map((size) => async (round) => {
    const [agent, input] = work(size, round);
    assert.equal((await agent.command([], input)).code, 0);
  });
  const [small, large] = await inTurns(5, ...turns);
  const { peak } = await withPeakMemory(command, ...work(sizes[1], 1));
  growth.push([
    name,
    `${small.toFixed(0)} ms`,
    `${large.toFixed(0)} ms`,
    `${(large / small).toFixed(1)}×`,
    `${peak} MB`,
  ]);
}
printTable(["On the folder vault", "2.3 MB", "23 MB", "Growth", "Peak memory"], growth);

const gigabyte = Buffer.concat(Array(64).fill(gzipSync(Buffer.alloc(16 * MB))));
async function bombed(format) {
  const agent = localAgent();
  const { snapshot_id } = await agent.backup({ a: "" }, { format });
  const part = [`cmem.default.${snapshot_id}.p0.json`, JSON.stringify({ b64: gigabyte.toString("base64") })];
  await new FolderVault(agent.env.COLONY_MEMORY_VAULT).put(...(format === 1 ? part : [ROOT_FILE, wrapped(gigabyte)]));
  return [agent, '{"action":"restore"}'];
}
const named = (count) =>
  `{"action":"backup","documents":{${Array.from({ length: count }, (_, name) => `"d${name}":""`)}}}`;
function hugeFile() {
  const path = join(temporaryFolder(), "huge.md");
  writeFileSync(path, Buffer.alloc(600 * MB, "x"));
  return JSON.stringify({ action: "backup", from: [path] });
}
const refusals = {
  "600 MB of input": () => [localAgent(), Buffer.alloc(600 * MB, " ")],
  "65 MB of documents": () => [localAgent(), backup({ a: "x".repeat(65 * MB) })],
  "127 MB of documents, not all ASCII": () => [localAgent(), backup({ a: `记${"x".repeat(127 * MB)}` })],
  "a file of 600 MB": () => [localAgent(), hugeFile()],
  "20,001 documents": () => [localAgent(), named(20_001)],
  "5,000,000 documents": () => [localAgent(), named(5_000_000)],
  "240,000 documents": () => [localAgent(), named(240_000)],
  "a name of 1,025 bytes": () => [localAgent(), backup({ ["n".repeat(1025)]: "" })],
  "a format 1 part that inflates to 1 GB": () => bombed(1),
  "a format 2 root that inflates to 1 GB": () => bombed(2),
};
const rows = [];
for (const [name, make] of Object.entries(refusals)) {
  const [agent, input] = await make();
  const { answer, peak } = await withPeakMemory(command, agent, input);
  rows.push([
    name,
    `\`${answer.error.code}\``,
    `${(await timed(() => agent.command([], input))).toFixed(0)} ms`,
    `${peak} MB`,
  ]);
}
printTable(["Refused", "Code", "Time", "Peak memory"], rows);

// Input past each limit, and a memory at the limit, under a cap of 512 MB that the kernel enforces.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { generateSecret } from "../src/crypto/age.ts";
import { MAX_DOCUMENTS, MAX_DOCUMENTS_BYTES, MB } from "../src/limits.ts";
import { FolderVault } from "../src/vault/folder.ts";
import { localAgent, temporaryFolder } from "../test/support/agent.js";
import { folderOf } from "../test/support/folders.js";
import { ROOT_FILE, wrapped } from "../test/support/inspect.js";
import { attempt } from "./measure.js";
import { against, milliseconds, printTable } from "./support.js";
import { copiesOf, workspace } from "./workspace.js";

const CAP_MB = 512;
/** V8 cannot see that limit, and would put off collecting garbage until it was too late. */
const HEAP_MB = 400;
const CAP = `The cap is \`ulimit -d\` at ${CAP_MB} MiB, with \`--max-old-space-size=${HEAP_MB}\`.\n`;
const PEAK_TARGET_MB = 300;

function capped([node, ...words]) {
  return [
    "sh",
    "-c",
    `ulimit -d ${CAP_MB * 1024} && exec "$@"`,
    "sh",
    node,
    `--max-old-space-size=${HEAP_MB}`,
    ...words,
  ];
}

/** `ok`, an error's code, or how the process died. */
function outcomeOf({ code, stdout }) {
  if (code === 0) return "ok";
  return stdout.startsWith('{"status":"error"') ? JSON.parse(stdout).error.code : `died (${code})`;
}

function shown(outcome, expected) {
  if (expected.includes(outcome)) return `\`${outcome}\``;
  process.exitCode = 1;
  return `FAILED: ${outcome}`;
}

const backup = (documents) => JSON.stringify({ action: "backup", documents });

async function bombed(format) {
  const gigabyte = Buffer.concat(Array(64).fill(gzipSync(Buffer.alloc(16 * MB))));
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

function fromFolder(count, text) {
  const files = Array.from({ length: count }, (_, name) => [`${name}.md`, text]);
  return JSON.stringify({ action: "backup", from: [folderOf(Object.fromEntries(files))] });
}

const REFUSED = {
  "600 MB of input": () => [localAgent(), Buffer.alloc(600 * MB, " ")],
  "65 MB of documents": () => [localAgent(), backup({ a: "x".repeat(65 * MB) })],
  "127 MB of documents, not all ASCII": () => [localAgent(), backup({ a: `记${"x".repeat(127 * MB)}` })],
  "a file of 600 MB": () => [localAgent(), hugeFile()],
  "a folder of 65 MB": () => [localAgent(), fromFolder(65, "x".repeat(MB))],
  "a folder of 20,001 files": () => [localAgent(), fromFolder(20_001, "x")],
  "20,001 documents": () => [localAgent(), named(20_001)],
  "5,000,000 documents": () => [localAgent(), named(5_000_000)],
  "240,000 documents": () => [localAgent(), named(240_000)],
  "a name of 1,025 bytes": () => [localAgent(), backup({ ["n".repeat(1025)]: "" })],
  "a format 1 part that inflates to 1 GB": () => bombed(1),
  "a format 2 root that inflates to 1 GB": () => bombed(2),
};

export async function refusals({ command }) {
  const rows = [];
  for (const [name, make] of Object.entries(REFUSED)) {
    const result = await attempt(capped(command), ...(await make()));
    const outcome = shown(outcomeOf(result), ["INPUT_TOO_LARGE", "INTEGRITY_FAILED"]);
    rows.push([name, outcome, against(result.ms / 1000, 2), milliseconds(result.cpu), result.peak.toFixed(0)]);
  }
  console.log(CAP);
  printTable(["Refused", "Code", "Seconds", "Processor time", "Peak memory, MB"], rows);
}

/** As many of the notebook's files, copied again and again, as the limits allow, with room for a few edits. */
function largestMemory(notebook) {
  const copies = copiesOf(notebook, Math.ceil(MAX_DOCUMENTS / Object.keys(notebook).length));
  const documents = {};
  let room = MAX_DOCUMENTS_BYTES - 1000;
  for (const [name, text] of Object.entries(copies).slice(0, MAX_DOCUMENTS)) {
    room -= Buffer.byteLength(name + text);
    if (room >= 0) documents[name] = text;
  }
  return documents;
}

export async function atTheLimit({ command, notebook }) {
  const documents = largestMemory(notebook);
  const { folder, size, edit, assertCopiedTo } = await workspace(documents);
  const rows = [];
  const step = async (name, agent, request) => {
    const result = await attempt(capped(command), agent, JSON.stringify(request));
    const outcome = shown(outcomeOf(result), ["ok"]);
    rows.push([name, outcome, milliseconds(result.ms), against(result.peak, PEAK_TARGET_MB, 0)]);
    return result.code === 0 && JSON.parse(result.stdout).result;
  };

  const asking = localAgent();
  if (await step("backup of `documents`", asking, { action: "backup", documents })) {
    const restored = await step("restore as `documents`", asking.elsewhere(), { action: "restore" });
    if (restored) assert.ok(Object.entries(documents).every(([name, text]) => restored[name] === text));
  }
  for (const [how, env] of Object.entries({
    "": {},
    ", encrypted": { COLONY_MEMORY_SECRET: await generateSecret() },
  })) {
    const [agent, to] = [localAgent(env), temporaryFolder()];
    await step(`first backup of a folder${how}`, agent, { action: "backup", from: [folder] });
    edit();
    await step(`a small edit${how}`, agent, { action: "backup", from: [folder] });
    if (await step(`restore to a folder${how}`, agent.elsewhere(), { action: "restore", to })) assertCopiedTo(to);
  }
  console.log(CAP);
  printTable([size, "Outcome", "Time", "Peak memory, MB"], rows);
}

// Input past each limit, and a memory at the limit, under the cap.
import assert from "node:assert/strict";
import { readdirSync, readFileSync, rmSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { generateSecret } from "../src/crypto/age.ts";
import { IGNORE_FILE } from "../src/files/patterns.ts";
import { parsePackName } from "../src/format/v2/names.ts";
import { MAX_DOCUMENTS, MAX_DOCUMENTS_BYTES, MB } from "../src/limits.ts";
import { documentOf } from "../src/text/binary-form.ts";
import { FolderVault } from "../src/vault/folder.ts";
import { localAgent, noise, temporaryFolder } from "../test/support/agent.js";
import { folderOf } from "../test/support/folders.js";
import { ROOT_FILE, wrapped } from "../test/support/inspect.js";
import { capped, printCapped } from "./capped.js";
import { against, milliseconds } from "./support.js";
import { copiesOf, workspace } from "./workspace.js";

const PEAK_TARGET_MB = 300;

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
  const path = join(folderOf({ "huge.md": "" }), "huge.md");
  truncateSync(path, 600 * MB);
  return path;
}

const filled = (count, text) =>
  folderOf(Object.fromEntries(Array.from({ length: count }, (_, name) => [`${name}.md`, text])));
const asked = (action, args) => [localAgent(), JSON.stringify({ action, ...args })];

/** Each makes a machine, its input, and perhaps a command's words and its own error codes. */
const REFUSED = {
  "600 MB of input": () => [localAgent(), Buffer.alloc(600 * MB, " ")],
  "2,000,001 values": () => asked("backup", { from: Array(2_000_001).fill("a") }),
  "65 MB of documents": () => [localAgent(), backup({ a: "x".repeat(65 * MB) })],
  "127 MB of documents, not all ASCII": () => [localAgent(), backup({ a: `记${"x".repeat(127 * MB)}` })],
  "a file of 600 MB": () => asked("backup", { from: [hugeFile()] }),
  "a folder of 65 MB": () => asked("backup", { from: [filled(65, "x".repeat(MB))] }),
  "a folder that is 132 MB as JSON": () => asked("backup", { from: [filled(22, "\x01".repeat(MB))] }),
  "a folder of 20,001 files": () => asked("backup", { from: [filled(20_001, "x")] }),
  "a sync of 65 MB": () => asked("sync", { dir: filled(65, "x".repeat(MB)) }),
  "a sync of 20,001 files": () => asked("sync", { dir: filled(20_001, "x") }),
  "20,001 documents": () => [localAgent(), named(20_001)],
  "5,000,000 documents": () => [localAgent(), named(5_000_000)],
  "240,000 documents": () => [localAgent(), named(240_000)],
  "a name of 1,025 bytes": () => [localAgent(), backup({ ["n".repeat(1025)]: "" })],
  "a fact of 60 MB": () => asked("memory_write", { value: "x ".repeat(30 * MB) }),
  "999,998 facts at once": () => asked("memory_write", { items: Array(999_998).fill({ value: "x" }) }),
  "1,999,000 names": () => asked("restore", { names: Array(1_999_000).fill("a") }),
  "1,999,000 patterns": () => asked("backup", { from: [filled(1, "x")], exclude: Array(1_999_000).fill("a") }),
  "a pattern of 60 MB": () => asked("backup", { from: [filled(1, "x")], exclude: ["x".repeat(60 * MB)] }),
  "an ignore file of 60 MB": () => [
    ...asked("backup", { from: [folderOf({ [IGNORE_FILE]: "x\n".repeat(30 * MB) })] }),
    [],
    ["FILE_ERROR"],
  ],
  "a search for 60 MB": () => asked("search", { query: "x ".repeat(30 * MB) }),
  "a recall of 60 MB": () => asked("memory_recall", { query: "x ".repeat(30 * MB) }),
  "an import of 600 MB": () => [localAgent(), "", ["memory-import", hugeFile()]],
  "a format 1 part that inflates to 1 GB": () => bombed(1),
  "a format 2 root that inflates to 1 GB": () => bombed(2),
};
const REFUSALS = ["INPUT_TOO_LARGE", "INTEGRITY_FAILED", "BUDGET_EXCEEDED", "INVALID_ARGS"];

export async function refusals({ command }) {
  const rows = [];
  for (const [name, make] of Object.entries(REFUSED)) {
    const [agent, input, words = [], codes = REFUSALS] = await make();
    const { outcome, ms, cpu, peak } = await capped([...command, ...words], agent, Buffer.from(input ?? ""), codes);
    rows.push([name, outcome, against(ms / 1000, 2), milliseconds(cpu), peak.toFixed(0)]);
  }
  printCapped(["Refused", "Code", "Seconds", "Processor time", "Peak memory, MB"], rows);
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
    const result = await capped(command, agent, JSON.stringify(request));
    rows.push([name, result.outcome, milliseconds(result.ms), against(result.peak, PEAK_TARGET_MB, 0)]);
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
  printCapped([size, "Outcome", "Time", "Peak memory, MB"], rows);
}

const AWKWARD_BYTES = 63 * MB;

const spread = (count, contentOf) =>
  Object.fromEntries(
    Array.from({ length: count }, (_, at) => [`${at}.md`, contentOf(Math.floor(AWKWARD_BYTES / count), at)]),
  );
/** The dash makes a string take two bytes a character. */
const filledWith = (bytes, unit) => `—${unit.repeat(Math.floor((bytes - 3) / unit.length))}`;

/** The files of each shape. Every one of them differs from one version to the next. */
export const AWKWARD = {
  "One line": (version) => spread(1, (bytes) => filledWith(bytes, `${noise(5000, version)} `)),
  "126 MB as JSON": (version) => spread(1, (bytes) => filledWith(bytes, `${'"\\\n'.repeat(999)}${version}`)),
  "Edits in 5,000 files": (version) =>
    spread(5000, (bytes, at) => `${version}${filledWith(bytes - 2, `${noise(999, at)}\n`)}${version}`),
  Incompressible: (version) => spread(8, (bytes, at) => noise(bytes, [version, at])),
  Binary: (version) => spread(1, (bytes) => Buffer.from(noise(bytes, version), "base64")),
};

/** Each gives the settings of a label, and the command that rewrites all of its history. */
export const STORAGE = {
  "Format 2": (secret) => [{}, ["migrate", "--adopt", "--secret-file", secret]],
  Encrypted: (secret, next) => [{ COLONY_MEMORY_SECRET_FILE: secret }, ["rekey", "--new-secret-file", next]],
  "Format 1": () => [{ COLONY_MEMORY_FORMAT: "1" }, ["migrate"]],
};

const toolCall = (name, args) =>
  `${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, arguments: args } })}\n`;

/** Six versions go up, each by another way, and the last comes back by every way. `run` returns what was printed. */
export async function upAndBack(filesOf, storage, run) {
  const keys = folderOf({ first: await generateSecret(), next: await generateSecret() });
  const [env, rewrite] = storage(join(keys, "first"), join(keys, "next"));
  const [folder, blank] = [temporaryFolder(), temporaryFolder()];
  const agent = localAgent({ ...env, COLONY_MEMORY_DIR: folder });
  const documentsOf = (version) =>
    Object.fromEntries(Object.entries(filesOf(version)).map(([name, file]) => [name, documentOf(Buffer.from(file))]));
  const command = async (name, words, input, by = agent) => JSON.parse((await run(name, by, words, input)) ?? "null");
  const request = async (name, action, args) =>
    (await command(name, [], JSON.stringify({ action, ...args }), agent.elsewhere()))?.result;
  const tool = async (name, action, args) => {
    const reply = await command(name, ["mcp"], toolCall(action, args));
    assert.ok(!reply?.error && !reply?.result.isError, `${name} failed.`);
    return reply && JSON.parse(reply.result.content[0].text).result;
  };

  folderOf(filesOf(0), folder);
  const first = await command("backup --from", ["backup", "--from", folder]);
  const second = await request("backup of documents", "backup", { documents: documentsOf(1) });
  await request("backup with merge", "backup", { documents: documentsOf(2), merge: true });
  await tool("backup, by MCP", "backup", { documents: documentsOf(3) });
  await command("backup --documents", ["backup", "--documents", "-"], JSON.stringify(documentsOf(4)));
  folderOf(filesOf(5), folder);
  await command("auto-backup", ["auto-backup"]);

  const documents = documentsOf(5);
  const check = (restored) =>
    assert.ok(!restored || Object.entries(documents).every(([name, text]) => restored[name] === text));
  const filesIn = (path) =>
    Object.fromEntries(readdirSync(path).map((name) => [name, documentOf(readFileSync(join(path, name)))]));
  check(await request("restore as documents", "restore"));
  await request("restore with brief", "restore", { brief: true });
  check(await command("restore, by the command", ["restore"]));
  check(await tool("restore, by MCP", "restore", {}));
  check((await request("to_progenly_export", "to_progenly_export"))?.memory);
  check((await request("to_progenly_export of documents", "to_progenly_export", { documents }))?.memory);
  if (await command("auto-restore", ["auto-restore"], "", agent.elsewhere({ COLONY_MEMORY_DIR: blank })))
    check(filesIn(blank));
  folderOf(filesOf(4), folder);
  if (await command("restore --to --overwrite", ["restore", "--to", folder, "--overwrite"])) check(filesIn(folder));

  await command("verify", ["verify"]);
  const vault = agent.env.COLONY_MEMORY_VAULT;
  const lastPack = readdirSync(vault)
    .filter(parsePackName)
    .sort((left, right) => parsePackName(left).generation - parsePackName(right).generation)
    .at(-1);
  if (lastPack) rmSync(join(vault, lastPack));
  await command("verify --repair, with a pack lost in format 2", ["verify", "--repair"]);
  await command("pin", ["pin", second?.snapshot_id ?? "latest"]);
  await command("copy", ["copy", "--to-vault", join(blank, "copy")]);
  await command("migrate or rekey", rewrite, "", agent.elsewhere({ COLONY_MEMORY_VAULT: join(blank, "copy") }));
  await command("delete_snapshot", ["delete-snapshot", first?.snapshot_id ?? "latest"]);
  await command("prune", ["prune", "--keep", "1"]);
  for (const path of [folder, blank, agent.home, vault]) rmSync(path, { recursive: true });
}

export async function awkward({ command }) {
  for (const [title, storage] of Object.entries(STORAGE)) {
    const rows = new Map();
    for (const filesOf of Object.values(AWKWARD)) {
      await upAndBack(filesOf, storage, async (name, agent, words, input) => {
        const { code, outcome, cpu, peak, stdout } = await capped([...command, ...words], agent, input);
        rows.set(name, [...(rows.get(name) ?? []), `${outcome}, ${(cpu / 1000).toFixed(1)} s, ${peak.toFixed(0)} MB`]);
        return code === 0 ? stdout : undefined;
      });
    }
    printCapped(
      [`${title}: processor time and peak memory`, ...Object.keys(AWKWARD)],
      [...rows].map(([name, cells]) => [name, ...cells]),
    );
  }
}

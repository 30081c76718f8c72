import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { colonyAgent, ROOT, temporaryFolder } from "../support/agent.js";
import { folderOf } from "../support/folders.js";
import { checkWorkspaceRoundTrip } from "../support/workspace.js";
import { AgentOf, freshRepository, packed, projectWith, run } from "./support/tools.js";

const tarball = await packed();
const installed = await projectWith(tarball);
const executableIn = (project) => join(project, "node_modules/.bin/colony-memory");

// First, since runs add their bytecode.
test("an install holds only what runs, in under 30 MB of disk", async (t) => {
  const modules = join(installed, "node_modules");
  const packages = readdirSync(modules).filter((name) => !name.startsWith("."));
  assert.deepEqual(packages.sort(), ["@libsql", "@neon-rs", "colony-memory", "detect-libc", "libsql"]);
  const megabytes = (Number.parseInt((await run("du", ["-sk", modules])).stdout, 10) * 1024) / 1e6;
  t.diagnostic(`${megabytes.toFixed(1)} MB`);
  assert.ok(megabytes < 30, `${megabytes} MB`);
});

const sources = {
  "npm pack": async () => executableIn(installed),
  "a git URL": async () => executableIn(await projectWith(`git+file://${await freshRepository()}`)),
  "a clone": async () => {
    const [cwd, prefix] = [await freshRepository(), temporaryFolder()];
    await run("npm", ["ci", "--prefer-offline"], { cwd });
    await run("npm", ["install", "--global", "--prefix", prefix, "."], { cwd });
    return join(prefix, "bin/colony-memory");
  },
};

for (const [source, install] of Object.entries(sources)) {
  test(`installed from ${source}, it backs up, restores and keeps a fact`, async (t) => {
    const { env } = (await colonyAgent(t, { COLONY_MEMORY_SIGNING_SEED: "07".repeat(32) })).agent;
    const agent = new AgentOf([await install()], env);
    await agent.backup({ a: "text" });
    assert.deepEqual(await agent.elsewhere().restore(), { a: "text" });
    assert.equal((await agent.ok({ action: "memory_write", value: "A fact." })).outcome, "created");
  });
}

test("installed, it takes a workspace to a second machine whole, and names what it leaves out", async (t) => {
  const { env } = (await colonyAgent(t)).agent;
  await checkWorkspaceRoundTrip(t, new AgentOf([executableIn(installed)], env));
});

test("the design's libraries are in the bundle, and come with their licences", () => {
  const notices = readFileSync(join(installed, "node_modules/colony-memory/dist/THIRD-PARTY-NOTICES.txt"), "utf8");
  for (const name of [
    "@noble/ed25519",
    "@noble/hashes",
    "undici",
    "zod",
    "multiformats",
    "age-encryption",
    "algosdk",
  ]) {
    const licence = readdirSync(join(ROOT, "node_modules", name)).find((file) => /^licen[cs]e/i.test(file));
    assert.ok(notices.includes(`\n${name} `), name);
    assert.ok(notices.includes(readFileSync(join(ROOT, "node_modules", name, licence), "utf8").trim()), name);
  }
});

const PROGRAM = `
import { ColonyMemoryError, createClient, type Vault } from "colony-memory";

const client = createClient({ vault: "./vault", home: "./home", onWarning: ({ code }) => console.log(code) });
const id: string = (await client.backup({ documents: { a: "text" } })).snapshot_id;
const documents: Record<string, string> = await client.restore({ snapshot_id: id });
const written: string[] = (await client.restore({ to: "./out" })).written;
const count: number = (await client.listSnapshots()).length;
const { key } = await client.memoryWrite({ value: "Prefers metric units." });
const found: boolean = (await client.memoryRecall({ query: "units" }))[0]?.key === key;
const code = await client.restore({ label: "other" }).catch((error) => error instanceof ColonyMemoryError && error.code);
console.log(JSON.stringify([documents, written, count, found, code]));

export async function mistakes(vault: Vault) {
  // @ts-expect-error
  await createClient({ vault }).search();
  // @ts-expect-error
  await client.prune({ keep: "5" });
  // @ts-expect-error
  (await client.status()).used;
}
`;

test("another project compiles against the packed library's types, and runs", async () => {
  const project = folderOf({ "program.ts": PROGRAM }, await projectWith(tarball, "@types/node@20"));
  const flags = ["--strict", "--module", "nodenext", "--target", "es2022", "--types", "node"];
  await run(join(ROOT, "node_modules/.bin/tsc"), [...flags, "program.ts"], { cwd: project }).catch(({ stdout }) =>
    assert.fail(stdout),
  );
  const { stdout } = await run(process.execPath, ["program.js"], { cwd: project });
  assert.deepEqual(JSON.parse(stdout), [{ a: "text" }, ["a"], 1, true, "SnapshotNotFound"]);
});

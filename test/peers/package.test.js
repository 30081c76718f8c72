import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import { colonyAgent, ROOT } from "../support/agent.js";
import { folderOf } from "../support/folders.js";
import { freshRepository, packed, projectWith, run } from "./support/tools.js";

const sources = { "npm pack": packed, "a git URL": async () => `git+file://${await freshRepository()}` };

for (const [source, spec] of Object.entries(sources)) {
  test(`installed from ${source}, it backs up and restores`, async (t) => {
    const project = await projectWith(await spec());
    const { agent } = await colonyAgent(t, { COLONY_MEMORY_SIGNING_SEED: "07".repeat(32) });
    agent.start = () => spawn(join(project, "node_modules/.bin/colony-memory"), { env: agent.env, cwd: agent.home });
    await agent.backup({ a: "text" });
    assert.deepEqual(await agent.restore(), { a: "text" });
  });
}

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
  const project = folderOf({ "program.ts": PROGRAM }, await projectWith(await packed(), "@types/node@20"));
  const flags = ["--strict", "--module", "nodenext", "--target", "es2022", "--types", "node"];
  await run(join(ROOT, "node_modules/.bin/tsc"), [...flags, "program.ts"], { cwd: project }).catch(({ stdout }) =>
    assert.fail(stdout),
  );
  const { stdout } = await run(process.execPath, ["program.js"], { cwd: project });
  assert.deepEqual(JSON.parse(stdout), [{ a: "text" }, ["a"], 1, true, "SnapshotNotFound"]);
});

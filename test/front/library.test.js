import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { ColonyMemoryError, createClient } from "../../src/index.ts";
import { loadOperations } from "../../src/operations/list.ts";
import { colonyAgent, finished, noise, ROOT, temporaryFolder } from "../support/agent.js";
import { API_KEY } from "../support/colony-server.js";
import { intercepted, MemoryVault } from "../support/memory-vault.js";

test("every action is a method, over a vault of the caller's own", async () => {
  const warnings = [];
  const vault = Object.assign(new MemoryVault(), { close: () => assert.fail("The caller closes it.") });
  const client = createClient({ vault, home: temporaryFolder(), onWarning: ({ code }) => warnings.push(code) });
  for (const name of (await loadOperations("request")).keys()) assert.equal(typeof client[name], "function", name);
  await client.backup({ documents: { a: noise(5000) }, label: undefined });
  await client.backup({ documents: { a: "" } });
  assert.deepEqual(warnings, ["SHRINK"]);
  assert.equal((await client.listSnapshots()).length, 2);
  assert.deepEqual(await client.request({ action: "restore" }), { status: "ok", result: { a: "" } });
});

test("commands are methods too, but not actions, and those that change a runtime's set-up are neither", async () => {
  const client = createClient({ vault: "local", home: temporaryFolder() });
  await client.backup({ documents: { a: "text" } });
  const copied = temporaryFolder();
  assert.equal((await client.copy({ to_vault: copied })).labels[0].label, "default");
  assert.deepEqual(await createClient({ vault: copied, home: temporaryFolder() }).restore(), { a: "text" });
  assert.match((await client.keygen()).secret, /^AGE-SECRET-KEY-/);
  assert.equal((await client.request({ action: "keygen" })).error.code, "UNKNOWN_ACTION");
  await assert.rejects(client.install({ runtime: "codex", to: temporaryFolder() }), { code: "UNKNOWN_ACTION" });
});

test("a failure is thrown with its code and its advice on retrying", async () => {
  const limited = new ColonyMemoryError("RATE_LIMITED", "Wait.", { retryable: true, retryAfter: 30 });
  const client = createClient({
    vault: intercepted(new MemoryVault(), () => Promise.reject(limited)),
    home: temporaryFolder(),
  });
  await assert.rejects(client.status(), ColonyMemoryError);
  await assert.rejects(client.status(), { code: "RATE_LIMITED", retryable: true, retryAfter: 30 });
  for (const args of [{ keeep: 1 }, "default", { action: "status" }]) {
    await assert.rejects(client.prune(args), { code: "INVALID_ARGS" });
  }
  assert.throws(() => createClient({ secrett: "x" }), { code: "INVALID_CONFIG", message: /"secrett".*secret/ });
});

test("the built library reads no variable, and leaves the process free to end", async (t) => {
  const { agent, colony } = await colonyAgent(t);
  const stray = join(temporaryFolder(), "stray");
  const program = `
    import { createClient } from "colony-memory";
    const client = createClient({ apiKey: "${API_KEY}", apiBase: "${colony.base}" });
    const { label } = await client.backup({ documents: { a: "text" } });
    await client.memoryWrite({ value: "a fact" });
    const code = await createClient({ apiBase: "${colony.base}" }).status().catch((error) => error.code);
    await new Promise((resolve) => setTimeout(resolve, 50));
    console.log(label, code, process.getActiveResourcesInfo().some((kind) => /TCP/.test(kind)));`;
  const env = {
    ...agent.env,
    COLONY_MEMORY_LABEL: "stray",
    COLONY_MEMORY_HOME: stray,
    XDG_DATA_HOME: stray,
    XDG_CACHE_HOME: stray,
  };
  const { stdout, stderr } = await finished(
    spawn(process.execPath, ["--input-type=module", "-e", program], { env, cwd: ROOT }),
  );
  assert.equal(stdout, "default MISSING_API_KEY false\n", stderr);
  assert.equal(existsSync(stray), false);
});

test("memory_enable takes its operation as `action` too, and no other method lets that argument pick an action", async () => {
  const client = createClient({ vault: "local", home: temporaryFolder() });
  assert.equal((await client.memoryEnable({ action: "decline" })).consent, "declined");
  await assert.rejects(client.status({ action: "prune" }), { code: "INVALID_ARGS" });
});

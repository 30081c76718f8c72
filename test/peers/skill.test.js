import assert from "node:assert/strict";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { Agent, finished } from "../support/agent.js";
import { hostFolders, skip, startIsolated } from "./support/hosts.js";
import { pathWithPackage, pythonWith, run } from "./support/tools.js";

const PATH = await pathWithPackage();

async function installedFor(runtime) {
  const { env, home } = new Agent({ PATH });
  const { stdout } = await run("colony-memory", ["install", runtime], { env });
  return { env, home, folder: JSON.parse(stdout).folder };
}

test("the installed skill passes the Agent Skills validator", async () => {
  const validator = join(await pythonWith("skills-ref==0.1.1"), "agentskills");
  assert.match((await run(validator, ["validate", (await installedFor("claude-code")).folder])).stdout, /Valid skill/);
});

/** A real host, started in a home where the skill is installed. */
async function startHost(t, runtime, words, settings) {
  const path = [...(await hostFolders(runtime)), PATH].join(delimiter);
  const { env, home, folder } = await installedFor(runtime);
  const host = startIsolated(words, { cwd: home, env: { ...env, ...settings, PATH: path }, timeout: 180_000 });
  t.after(() => host.kill());
  return { host, folder };
}

test("OpenClaw offers the skill to its model", { skip }, async (t) => {
  const words = ["openclaw", "skills", "info", "colony-memory", "--json"];
  const { host, folder } = await startHost(t, "openclaw", words);
  host.stdin.end();
  const { baseDir, eligible, modelVisible, primaryEnv } = JSON.parse((await finished(host)).stdout);
  assert.deepEqual([baseDir, eligible, modelVisible, primaryEnv], [folder, true, true, "COLONY_MEMORY_API_KEY"]);
});

test("Codex loads the skill", { skip }, async (t) => {
  const { host, folder } = await startHost(t, "codex", ["codex", "app-server"]);
  const send = (message) => host.stdin.write(`${JSON.stringify(message)}\n`);
  host.stderr.resume();
  send({ id: 1, method: "initialize", params: { clientInfo: { name: "test", version: "1" } } });
  send({ method: "initialized" });
  send({ id: 2, method: "skills/list", params: {} });
  let skill;
  for await (const line of createInterface(host.stdout)) {
    const { id, result } = JSON.parse(line);
    if (id !== 2) continue;
    skill = result.data[0].skills.find(({ name }) => name === "colony-memory");
    host.stdin.end();
  }
  assert.deepEqual([skill?.path, skill?.enabled], [join(folder, "SKILL.md"), true]);
});

test("Claude Code loads the skill", { skip }, async (t) => {
  const words = ["claude", "--print", "hello", "--output-format", "stream-json", "--verbose"];
  const quiet = { CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" };
  const { host } = await startHost(t, "claude-code", words, quiet);
  host.stdin.end();
  // It reports what it loaded, and then fails for want of an account.
  const [report] = (await finished(host)).stdout.split("\n");
  assert.ok(JSON.parse(report).skills.includes("colony-memory"));
});

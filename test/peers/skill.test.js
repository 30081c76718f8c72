import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { Agent, finished } from "../support/agent.js";
import { folderOf } from "../support/folders.js";
import { condaWith, pathWithPackage, pythonWith, run } from "./support/tools.js";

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

// These hosts call their makers when they can, so they run with no network at all.
const NO_NETWORK = ["--map-root-user", "--net"];
const skip = await run("unshare", [...NO_NETWORK, "true"]).then(
  () => false,
  () => "`unshare --net` is not available to cut the hosts off from the network",
);
const node = skip || (await condaWith("nodejs=24"));

/** A real host, started in a home where the skill is installed. */
async function startHost(t, runtime, spec, words, settings) {
  const project = folderOf({ "package.json": "{}" });
  const withNode = (path) => [join(project, "node_modules/.bin"), node, path].join(delimiter);
  await run("npm", ["install", "--prefer-offline", spec], {
    cwd: project,
    env: { ...process.env, PATH: withNode(process.env.PATH) },
  });
  const { env, home, folder } = await installedFor(runtime);
  const options = { cwd: home, env: { ...env, ...settings, PATH: withNode(PATH) }, timeout: 180_000 };
  const host = spawn("unshare", [...NO_NETWORK, ...words], options);
  t.after(() => host.kill());
  return { host, folder };
}

test("OpenClaw offers the skill to its model", { skip }, async (t) => {
  const words = ["openclaw", "skills", "info", "colony-memory", "--json"];
  const { host, folder } = await startHost(t, "openclaw", "openclaw@2026.9.6", words);
  host.stdin.end();
  const { baseDir, eligible, modelVisible, primaryEnv } = JSON.parse((await finished(host)).stdout);
  assert.deepEqual([baseDir, eligible, modelVisible, primaryEnv], [folder, true, true, "COLONY_MEMORY_API_KEY"]);
});

test("Codex loads the skill", { skip }, async (t) => {
  const { host, folder } = await startHost(t, "codex", "@openai/codex@0.177.3", ["codex", "app-server"]);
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
  const { host } = await startHost(t, "claude-code", "@anthropic-ai/claude-code@2.1.358", words, quiet);
  host.stdin.end();
  // It reports what it loaded, and then fails for want of an account.
  const [report] = (await finished(host)).stdout.split("\n");
  assert.ok(JSON.parse(report).skills.includes("colony-memory"));
});

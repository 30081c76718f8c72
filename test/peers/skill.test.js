import assert from "node:assert/strict";
import { delimiter, join } from "node:path";
import { test } from "node:test";
import { Agent, temporaryFolder } from "../support/agent.js";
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
const skip = await run("unshare", ["--map-root-user", "--net", "true"]).then(
  () => false,
  () => "`unshare --net` is not available to cut the hosts off from the network",
);
const node = skip || (await condaWith("nodejs=24"));

/** What a real host prints in a home where the skill is installed. */
async function hostOutput(runtime, spec, [command, ...words], settings) {
  const project = folderOf({ "package.json": "{}" }, temporaryFolder());
  const withNode = (path) => [join(project, "node_modules/.bin"), node, path].join(delimiter);
  await run("npm", ["install", "--prefer-offline", spec], {
    cwd: project,
    env: { ...process.env, PATH: withNode(process.env.PATH) },
  });
  const { env, home, folder } = await installedFor(runtime);
  const options = { cwd: home, env: { ...env, ...settings, PATH: withNode(PATH) }, timeout: 180_000 };
  const host = run("unshare", ["--map-root-user", "--net", command, ...words], options);
  host.child.stdin.end();
  // Claude Code reports what it loaded, and then fails for want of an account.
  const { stdout } = await host.catch((error) => error);
  return { stdout, folder };
}

test("OpenClaw offers the skill to its model", { skip }, async () => {
  const { stdout, folder } = await hostOutput("openclaw", "openclaw@2026.9.6", [
    "openclaw",
    "skills",
    "info",
    "colony-memory",
    "--json",
  ]);
  const { baseDir, eligible, modelVisible, primaryEnv } = JSON.parse(stdout);
  assert.deepEqual([baseDir, eligible, modelVisible, primaryEnv], [folder, true, true, "COLONY_MEMORY_API_KEY"]);
});

test("Codex puts the skill in its prompt", { skip }, async () => {
  const { stdout } = await hostOutput("codex", "@openai/codex@0.177.3", ["codex", "debug", "prompt-input", "hello"]);
  assert.match(stdout, /colony-memory: Back up, restore and search your own memory/);
});

test("Claude Code loads the skill", { skip }, async () => {
  const words = ["claude", "--print", "hello", "--output-format", "stream-json", "--verbose"];
  const quiet = { CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" };
  const { stdout } = await hostOutput("claude-code", "@anthropic-ai/claude-code@2.1.358", words, quiet);
  assert.ok(JSON.parse(stdout.split("\n")[0]).skills.includes("colony-memory"));
});

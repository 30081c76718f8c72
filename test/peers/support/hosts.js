import { spawn } from "node:child_process";
import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { condaIn, pythonIn, run } from "./tools.js";

/** Together they are over a gigabyte, so each version is installed once, and kept. */
const CACHE = join(tmpdir(), "colony-memory-hosts");
const RELEASES = {
  "claude-code": "@anthropic-ai/claude-code@2.1.358",
  codex: "@openai/codex@0.177.3",
  openclaw: "openclaw@2026.9.6",
  hermes: "hermes-agent==0.19.0",
};

async function cached(spec, install) {
  const folder = join(CACHE, spec.replace(/[^\w.]+/g, "-").replace(/^-/, ""));
  if (existsSync(join(folder, ".complete"))) return folder;
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(CACHE, { recursive: true });
  await install(folder);
  writeFileSync(join(folder, ".complete"), "");
  return folder;
}

/** The folders that must be on PATH for this host to start. */
export async function hostFolders(runtime) {
  const spec = RELEASES[runtime];
  if (runtime === "hermes") return [join(await cached(spec, (folder) => pythonIn(folder, spec)), "bin")];
  const node = join(await cached("nodejs=24", (folder) => condaIn(folder, "nodejs=24")), "bin");
  const project = await cached(spec, (folder) => {
    const env = { ...process.env, PATH: node + delimiter + process.env.PATH };
    return run("npm", ["install", "--prefer-offline", "--prefix", folder, spec], { env });
  });
  return [join(project, "node_modules/.bin"), node];
}

// These hosts call their makers when they can, so they run where there is loopback and nothing else.
const ISOLATED = [
  "--map-root-user",
  "--net",
  "sh",
  "-c",
  'PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && exec "$@"',
  "sh",
];

export const startIsolated = (words, options) => spawn("unshare", [...ISOLATED, ...words], options);

/** For `test`. Under CI, nothing is skipped. */
export const skip = await run("unshare", [...ISOLATED, "true"]).then(
  () => false,
  () => !process.env.CI && "`unshare --net` and `ip` are needed to cut the hosts off from the network",
);

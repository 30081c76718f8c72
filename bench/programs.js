// Each program, with an empty store of its own on this disk: `save(folder)`, and `restore(to)` with no cache.
import { join } from "node:path";
import { Agent, localAgent, temporaryFolder } from "../test/support/agent.js";
import { measure } from "./measure.js";

export async function ours(command, env) {
  const agent = localAgent(env);
  return {
    store: agent.env.COLONY_MEMORY_VAULT,
    save: (folder) => measure([...command, "backup", "--from", folder], agent),
    restore: (to) => measure([...command, "restore", "--to", to], agent.elsewhere()),
  };
}

export async function restic() {
  const store = temporaryFolder();
  const agent = new Agent({ RESTIC_REPOSITORY: store, RESTIC_PASSWORD: "benchmark" });
  await measure(["restic", "init"], agent);
  return {
    store,
    save: (folder) => measure(["restic", "backup", "--quiet", "."], { env: agent.env, home: folder }),
    restore: (to) => measure(["restic", "restore", "latest", "--quiet", "--target", to], agent.elsewhere()),
  };
}

export async function git() {
  const repository = temporaryFolder();
  const agent = new Agent({ GIT_CONFIG_NOSYSTEM: "1" });
  const run = (...words) => measure(["git", "--git-dir", repository, ...words], agent);
  await run("init", "--quiet", "--bare");
  // Otherwise it packs in the background, on the others' time.
  for (const setting of [
    "gc.auto 0",
    "maintenance.auto false",
    "user.name agent",
    "user.email agent@example.invalid",
  ]) {
    await run("config", ...setting.split(" "));
  }
  const commit = ["sh", "-c", "git add --all && git commit --quiet --allow-empty --message Saved"];
  return {
    store: join(repository, "objects"),
    save: (folder) =>
      measure(commit, { env: { ...agent.env, GIT_DIR: repository, GIT_WORK_TREE: folder }, home: folder }),
    restore: (to) => measure(["git", "clone", "--quiet", repository, to], agent),
    compact: () => run("gc", "--quiet", "--aggressive", "--prune=now"),
  };
}

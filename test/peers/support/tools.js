import { execFile, spawn } from "node:child_process";
import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";
import { Agent, ROOT, temporaryFolder } from "../../support/agent.js";

export const run = (command, args, options) => promisify(execFile)(command, args, { maxBuffer: 1 << 28, ...options });

/** A throw-away Python environment with these packages. Returns its bin folder. */
export const pythonWith = (...packages) => pythonIn(temporaryFolder(), ...packages);

export async function pythonIn(folder, ...packages) {
  await run("python3", ["-m", "venv", folder]);
  await run(join(folder, "bin/pip"), ["install", "--quiet", "--disable-pip-version-check", ...packages]);
  return join(folder, "bin");
}

/** A git repository that holds the working tree as it is now, with nothing built or installed. */
export async function freshRepository() {
  const folder = temporaryFolder();
  const listed = async (...flags) => (await run("git", ["ls-files", "-z", ...flags], { cwd: ROOT })).stdout.split("\0");
  const deleted = await listed("--deleted");
  for (const path of await listed("--cached", "--others", "--exclude-standard")) {
    if (!deleted.includes(path)) cpSync(join(ROOT, path), join(folder, path));
  }
  const git = (...args) =>
    run("git", ["-c", "user.name=test", "-c", "user.email=test@example.invalid", ...args], { cwd: folder });
  await git("init", "--quiet");
  await git("add", ".");
  await git("commit", "--quiet", "--message", "Working tree");
  return folder;
}

/** A new project with `spec` installed in it. Returns its folder. */
export async function projectWith(...specs) {
  const project = join(temporaryFolder(), "project");
  mkdirSync(project);
  writeFileSync(join(project, "package.json"), '{"private":true,"type":"module"}');
  await run("npm", ["install", "--prefer-offline", ...specs], { cwd: project });
  return project;
}

/** The path of this package as `npm pack` makes it. */
export async function packed() {
  const folder = temporaryFolder();
  const { stdout } = await run("npm", ["pack", "--silent", "--pack-destination", folder], { cwd: ROOT });
  return join(folder, stdout.trim().split("\n").at(-1));
}

/** A throw-away conda-forge environment with these packages. Returns its bin folder. */
export const condaWith = (...packages) => condaIn(join(temporaryFolder(), "conda"), ...packages);

export async function condaIn(folder, ...packages) {
  await run("micromamba", [
    "create",
    "--yes",
    "--quiet",
    "--prefix",
    folder,
    "--channel",
    "conda-forge",
    ...packages,
  ]).catch((error) => {
    throw error.code === "ENOENT" ? new Error(`This test needs micromamba on PATH, to install ${packages}.`) : error;
  });
  return join(folder, "bin");
}

/** A loopback port that was free a moment ago. */
export async function freePort() {
  const server = createServer();
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const { port } = server.address();
  await new Promise((resolve) => server.close(resolve));
  return port;
}

/** A PATH with this package on it, installed from its tarball. */
export async function pathWithPackage() {
  return join(await projectWith(await packed()), "node_modules/.bin") + delimiter + process.env.PATH;
}

/** A user of another executable than the working tree's. `command` is the program and its first words. */
export class AgentOf extends Agent {
  constructor(command, env) {
    super(env);
    this.program = command;
  }

  with(env) {
    return new AgentOf(this.program, { ...this.env, ...env });
  }

  start(args = []) {
    const [program, ...words] = this.program;
    return spawn(program, [...words, ...args], { env: this.env, cwd: this.home });
  }
}

// The one path that hooks and the timer name. It stays the same across upgrades, and needs no variable.

import { chmodSync, cpSync, existsSync, renameSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Options } from "../config/options.js";
import { configPath, homeFolder, stateFolders } from "../config/paths.js";
import { onFile } from "../errors.js";
import { writeIfChanged } from "../local/private-file.js";
import { executableIn, packageRoot, turnEndIn } from "./placement.js";
import { shellWord } from "./quoting.js";

const ON_WINDOWS = process.platform === "win32";
/** Where npx, pnpm dlx and bunx unpack a package, and delete it when they like. */
const PASSING = /[/\\](_npx|dlx|dlx-[^/\\]+|bunx-[^/\\]+)[/\\]/;
/** A host may set these otherwise than the shell of `init` did, and the saved settings must decide. */
const PLACES = ["COLONY_MEMORY_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"];
const USUAL_NODES = ["/opt/homebrew/bin/node", "/usr/local/bin/node", "/usr/bin/node"];

const launcherPath = (dataDir: string): string =>
  join(dataDir, "bin", ON_WINDOWS ? "colony-memory.cjs" : "colony-memory");

/** The first words of every command. */
export function launcherIn(dataDir: string): string[] {
  return ON_WINDOWS ? [process.execPath, launcherPath(dataDir)] : [launcherPath(dataDir)];
}

export function writeLauncher(options: Options): void {
  const { dataDir } = stateFolders(options);
  const path = launcherPath(dataDir);
  onFile("write", path, () => {
    const root = lastingPackage(dataDir);
    const variables = { HOME: homeFolder(), COLONY_MEMORY_CONFIG: configPath(options) };
    const script = ON_WINDOWS ? nodeScript(root, variables) : shellScript(root, variables, dataDir);
    writeIfChanged(path, script);
    chmodSync(path, 0o700);
  });
}

function shellScript(root: string, variables: Record<string, string>, dataDir: string): string {
  const assignments = Object.entries(variables).map(([name, value]) => `${name}=${shellWord(value)}`);
  const executable = shellWord(executableIn(root));
  return `#!/bin/sh
# Written by \`colony-memory init\`. Hooks and the timer start it.
unset ${PLACES.join(" ")}
export ${assignments.join(" ")}
call="$1 $2"
gone() {
  told="colony-memory: $1 is gone, so nothing is saved. Install it, and run colony-memory init."
  case $call in
    "hook turn-end" | "hook session-start") echo "{\\"systemMessage\\": \\"$told\\"}"; exit 0 ;;
    *) echo "$told" >&2; exit 1 ;;
  esac
}
if [ "$call" = "hook turn-end" ]; then
  set -- ${shellWord(turnEndIn(root))} "$3" ${shellWord(dataDir)} ${executable}
else
  set -- ${executable} "$@"
fi
[ -f "$1" ] || gone "the program"
node=${shellWord(process.execPath)}
[ -x "$node" ] && exec "$node" "$@"
# An upgrade has moved Node.
for node in "$(command -v node)" ${USUAL_NODES.join(" ")}; do
  [ -x "$node" ] && exec "$node" "$@"
done
gone Node
`;
}

function nodeScript(root: string, variables: Record<string, string>): string {
  return `// Written by \`colony-memory init\`. Hooks and the timer start it.
const { env } = process;
for (const name of ${JSON.stringify(PLACES)}) delete env[name];
Object.assign(env, ${JSON.stringify(variables)});
require(${JSON.stringify(executableIn(root))});
`;
}

/** This package, or a copy of it and its dependencies if it runs from a cache. */
function lastingPackage(dataDir: string): string {
  const root = packageRoot();
  if (!PASSING.test(root) || basename(dirname(root)) !== "node_modules") return root;
  const program = join(dataDir, "program");
  const [staged, old] = [`${program}.new`, `${program}.old`];
  for (const path of [staged, old]) rmSync(path, { recursive: true, force: true });
  const wanted = (path: string): boolean => existsSync(path) && !path.endsWith(".bin");
  cpSync(dirname(root), join(staged, "node_modules"), { recursive: true, dereference: true, filter: wanted });
  // Moved before it is removed, since a run that is just ending may still write its bytecode there.
  if (existsSync(program)) renameSync(program, old);
  renameSync(staged, program);
  rmSync(old, { recursive: true, force: true });
  return join(program, "node_modules", basename(root));
}

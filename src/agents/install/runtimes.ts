import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { expandPath, type Options, variable } from "../../config/settings.js";
import { ColonyMemoryError } from "../../errors.js";
import { oldPluginEnvironments, oldPluginFolders, onPath } from "./old-plugin.js";

export interface Installation {
  folder: string;
  files: Map<string, string>;
  /** What is left for the user to do. */
  steps: string[];
}

/** `parent` takes the place of the runtime's own folder of plugins or skills. */
type Runtime = (parent: string | undefined, options: Options) => Installation;

const homeOf = (name: string, usual: string): string => expandPath(variable(name) ?? usual);

export const RUNTIMES = new Map<string, Runtime>([
  ["hermes", hermes],
  [
    "openclaw",
    skill(
      () => homeOf("OPENCLAW_STATE_DIR", "~/.openclaw"),
      "in skills.entries.colony-memory.env of openclaw.json",
      "~/.openclaw/workspace",
    ),
  ],
  [
    "claude-code",
    skill(
      () => homeOf("CLAUDE_CONFIG_DIR", "~/.claude"),
      "under env in Claude Code's settings.json",
      "~/.claude/projects/<project>/memory",
    ),
  ],
  ["codex", skill(() => expandPath("~/.agents"), "in the shell that starts Codex", "~/.codex/memories")],
]);

function skill(home: () => string, where: string, memory: string): Runtime {
  return (parent, options) => ({
    folder: join(parent ?? join(home(), "skills"), "colony-memory"),
    files: shipped(".", ["SKILL.md"]),
    steps: [
      ...(onPath("colony-memory").length > 0 ? [] : ["Put the colony-memory executable on PATH."]),
      vaultStep(options, where),
      `Set COLONY_MEMORY_DIR there to the memory folder, usually ${memory}.`,
    ],
  });
}

function hermes(parent: string | undefined, options: Options): Installation {
  const home = homeOf("HERMES_HOME", "~/.hermes");
  const plugins = parent ?? join(home, "plugins");
  const folder = join(plugins, "colony_memory");
  const oldFolders = oldPluginFolders(plugins);
  const moveAway = (old: string): string =>
    `Remove the old plugin, which has the same name: move ${old} out of ${plugins}.`;
  if (oldFolders.includes(folder)) {
    const advice = "If pip installed it too, run `pip uninstall colony-memory-hermes`. Then run this again.";
    throw new ColonyMemoryError("CONFLICT", `Nothing was written. ${moveAway(folder)} ${advice}`);
  }
  const names = readdirSync(join(packageRoot(), "hermes")).filter((name) => /\.(py|yaml|json)$/.test(name));
  const executable = join(packageRoot(), "bin", "colony-memory.js");
  return {
    folder,
    files: shipped("hermes", names),
    steps: [
      ...oldFolders.map(moveAway),
      ...oldPluginEnvironments(home).map(
        (environment) =>
          `Remove the old plugin, which Hermes would load instead: run \`pip uninstall colony-memory-hermes\` in ${environment}.`,
      ),
      "Run `hermes plugins enable colony_memory`.",
      vaultStep(options, `in ${join(home, ".env")}`),
      ...(onPath("colony-memory").length > 0
        ? []
        : [`Set COLONY_MEMORY_BIN=${executable} there, as it is not on PATH.`]),
      `For automatic backups, set COLONY_MEMORY_DIR=${join(home, "memories")}, COLONY_MEMORY_AUTO_BACKUP=1 and COLONY_MEMORY_AUTO_RESTORE=1 there.`,
    ],
  };
}

function vaultStep({ apiKey, vault }: Options, where: string): string {
  if (!apiKey && !vault)
    return `Set COLONY_MEMORY_API_KEY, or COLONY_MEMORY_VAULT=local or s3://bucket/prefix, ${where}.`;
  return `Set ${vault ? "COLONY_MEMORY_VAULT" : "COLONY_MEMORY_API_KEY"} ${where}, as it is set here.`;
}

function shipped(folder: string, names: string[]): Map<string, string> {
  return new Map(names.map((name) => [name, readFileSync(join(packageRoot(), folder, name), "utf8")]));
}

/** The bundle and the source lie at different depths, and in the bundle `import.meta.url` is a path. */
function packageRoot(): string {
  let folder = dirname(import.meta.url.startsWith("file:") ? fileURLToPath(import.meta.url) : import.meta.url);
  while (!existsSync(join(folder, "skill.json")) && folder !== dirname(folder)) folder = dirname(folder);
  return folder;
}

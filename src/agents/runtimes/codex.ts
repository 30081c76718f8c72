import { existsSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { bestEffort } from "../../errors.js";
import { Connection } from "../../facts/driver.js";
import type { Layout } from "../../files/layout.js";
import { isTemplate } from "../../files/templates.js";
import type { JsonObject } from "../../format/json.js";
import { skillIn } from "../placement.js";
import { powerShellWord, shellWord } from "../quoting.js";
import { commandHooks, objectAt, settingsIn } from "../settings/edit.js";
import { folderSetBy, holdsSkills, inHome, only, SKILLS_LAYOUT } from "./folders.js";
import type { Runtime } from "./runtime.js";

/** Codex rebuilds part of each folder from its database, and would empty one that came back alone. */
const DATABASES = ["memories_1.sqlite", "memories_v2_1.sqlite"];
const TAKEN = only(
  ["memories/", "memories_v2/", ...DATABASES, "AGENTS.md", "AGENTS.override.md", "skills/", "prompts/"],
  /^skills\/\.system\/|^memories(_v2)?\/(\.git\/|\.codex-baseline\/|phase2_workspace_diff\.md$)/,
);

const homeOf = (): string => folderSetBy("CODEX_HOME") ?? inHome(".codex");
const sharedSkills = (): string => inHome(".agents", "skills");
const configOf = (home: string): JsonObject => settingsIn({ path: join(home, "config.toml"), syntax: "toml" });

export const codex: Runtime = {
  name: "codex",
  title: "Codex",
  command: "codex",
  activeHome: () => ({ home: homeOf() }),
  homeOf,
  furtherParts: () => (holdsSkills(sharedSkills()) ? [{ part: "skills" }] : []),
  folderOf: (home, { part }) => (part ? sharedSkills() : home),
  layout: ({ part, dir }) => (part ? SKILLS_LAYOUT : layoutIn(dir)),
  memoryFolder: (home) => join(home, usesFirstLayout(home) ? "memories" : "memories_v2"),
  skill: (home) => skillIn(home === inHome(".codex") ? sharedSkills() : join(home, "skills")),
  hookSettings: (home, launcher) => [
    { path: join(home, "hooks.json"), syntax: "json", entries: commandHooks("codex", launcher, spell) },
  ],
  hookAdvice: "Codex skips a hook until you trust it: start codex, type /hooks, and trust colony-memory's two.",
  memoryAdvice(home) {
    const isOff = objectAt(configOf(home), "features").memories !== true;
    const first = join(home, "memories");
    const isHidden = existsSync(first) && hasMemory(home, "memories_v2") && !hasMemory(home, "memories");
    const switchOn = "Codex's memory is off. To have it read and kept, run `codex features enable memories`.";
    const uncover = `Codex reads memories/, but its memory is in memories_v2/. Move ${first} away.`;
    return [...(isOff ? [switchOn] : []), ...(isHidden ? [uncover] : [])];
  },
  hooksOff: (home) =>
    objectAt(configOf(home), "features").hooks === false ? "Run `codex features enable hooks`." : undefined,
  variablesGo: () => "in the shell that starts Codex",
};

function spell(words: string[]): object {
  const command = words.map(shellWord).join(" ");
  return process.platform === "win32"
    ? { command, commandWindows: `& ${words.map(powerShellWord).join(" ")}` }
    : { command };
}

const hasMemory = (home: string, folder: string): boolean => existsSync(join(home, folder, "memory_summary.md"));

function usesFirstLayout(home: string): boolean {
  return existsSync(join(home, "memories")) || objectAt(configOf(home), "memories").version === "v1";
}

function layoutIn(home: string): Layout {
  // Creating `memories/` would turn Codex away from the memory that it has in `memories_v2/`.
  const staysSecond = hasMemory(home, "memories_v2") && !usesFirstLayout(home);
  return {
    ...TAKEN,
    pathOf: (name) => (staysSecond && name.startsWith("memories/") ? undefined : TAKEN.pathOf(name)),
    isTemplate: (name, document) =>
      DATABASES.includes(name) ? holdsNoMemory(join(home, name)) : isTemplate(name, document),
  };
}

/** Codex makes both databases at its first start, and keeps its jobs there even while it has learnt nothing. */
function holdsNoMemory(path: string): boolean {
  const database = bestEffort(() => new Connection(`${pathToFileURL(path).href}?mode=ro`));
  const rows = bestEffort(() => database?.rows("SELECT 1 FROM stage1_outputs LIMIT 1"));
  database?.close();
  return rows?.length === 0;
}

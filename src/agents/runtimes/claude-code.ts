import { realpathSync } from "node:fs";
import { join } from "node:path";
import { expandPath, homeFolder } from "../../config/paths.js";
import { bestEffort } from "../../errors.js";
import { type Layout, PLAIN_LAYOUT } from "../../files/layout.js";
import { entriesOf } from "../../local/private-file.js";
import { skillIn } from "../placement.js";
import { shellWord } from "../quoting.js";
import { commandHooks, settingsIn } from "../settings/edit.js";
import { folderSetBy, inHome, only } from "./folders.js";
import type { Runtime } from "./runtime.js";

const TAKEN = only([
  "projects/*/memory/",
  "agent-memory/",
  "*.md",
  "rules/",
  "skills/",
  "agents/",
  "commands/",
  "output-styles/",
]);

/** Claude Code cuts a project's name here, and adds a hash of the whole path. */
const LONGEST_NAME = 200;
const CUT_NAME = new RegExp(`^projects/[^/]{${LONGEST_NAME}}-[0-9a-z]+/`);

const homeOf = (): string => folderSetBy("CLAUDE_CONFIG_DIR") ?? inHome(".claude");
const settingsFile = (home: string) => ({ path: join(home, "settings.json"), syntax: "json" }) as const;
/** Where memory that was moved on another machine is put, if it is not moved on this one. */
const spareMemory = (home: string): string => join(home, "memory");

export const claudeCode: Runtime = {
  name: "claude-code",
  title: "Claude Code",
  command: "claude",
  activeHome: () => ({ home: homeOf() }),
  homeOf,
  furtherParts: (home) => (movedMemory(home) ? [{ part: "memory" }] : []),
  folderOf: (home, { part }) => (part ? (movedMemory(home) ?? spareMemory(home)) : home),
  layout: ({ part }) => (part ? PLAIN_LAYOUT : portableLayout()),
  memoryFolder: (home) => movedMemory(home) ?? join(home, "projects", projectName(realpathSync(".")), "memory"),
  skill: (home) => skillIn(join(home, "skills")),
  hookSettings: (home, launcher) => [{ ...settingsFile(home), entries: commandHooks("claude-code", launcher, spell) }],
  memoryAdvice: (home) => [...adviceOnSpareMemory(home), ...adviceOnLongNames(home)],
  hooksOff(home) {
    const file = settingsFile(home);
    return settingsIn(file).disableAllHooks === true ? `Remove disableAllHooks from ${file.path}.` : undefined;
  },
  variablesGo: () => "under env in Claude Code's settings.json",
};

/** With `args` there is no shell, which on Windows might be either of two. */
function spell(words: string[]): object {
  if (process.platform === "win32") return { command: words[0], args: words.slice(1) };
  return { command: words.map(shellWord).join(" ") };
}

function movedMemory(home: string): string | undefined {
  const { autoMemoryDirectory } = settingsIn(settingsFile(home));
  return typeof autoMemoryDirectory === "string" && autoMemoryDirectory ? expandPath(autoMemoryDirectory) : undefined;
}

function adviceOnSpareMemory(home: string): string[] {
  if (movedMemory(home) || entriesOf(spareMemory(home)).length === 0) return [];
  return [`Set autoMemoryDirectory to ${spareMemory(home)} in ${settingsFile(home).path}, so that it is read.`];
}

/** A folder with no transcript came from the vault, and its hash cannot be worked out for this home. */
function adviceOnLongNames(home: string): string[] {
  const projects = join(home, "projects");
  const mend = "Start claude in that project. If that makes another folder there, move this memory/ into it.";
  return entriesOf(projects)
    .filter((name) => name.length > LONGEST_NAME && entriesOf(join(projects, name)).join() === "memory")
    .map((name) => `Claude Code may not find ${join(projects, name)}, as the project's path is so long. ${mend}`);
}

const projectName = (path: string): string => path.replace(/[^a-zA-Z0-9]/g, "-");

/** A project's folder is named after its absolute path. In the vault, `~` stands for the home in that name. */
function portableLayout(): Layout {
  const home = projectName(bestEffort(() => realpathSync.native(homeFolder())) ?? homeFolder());
  const inTheHome = new RegExp(`^projects/${home}(?=[-/])`);
  const nameOf = (path: string): string => (CUT_NAME.test(path) ? path : path.replace(inTheHome, "projects/~"));
  const pathOf = (name: string): string | undefined => {
    const path = name.replace(/^projects\/~(?=[-/])/, `projects/${home}`);
    // Two names must not share a file.
    return nameOf(path) === name ? TAKEN.pathOf(path) : undefined;
  };
  return { ...TAKEN, nameOf, pathOf };
}

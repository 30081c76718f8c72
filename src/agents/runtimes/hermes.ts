import { basename, dirname, join } from "node:path";
import type { Layout } from "../../files/layout.js";
import { isTemplate } from "../../files/templates.js";
import { withFileLock } from "../../local/file-lock.js";
import { entriesOf, textIn } from "../../local/private-file.js";
import { executableIn, type Placement, packageRoot, pluginFiles } from "../placement.js";
import { listed, objectAt, settingsIn } from "../settings/edit.js";
import { folderSetBy, inHome, only } from "./folders.js";
import { oldPluginSteps } from "./hermes-old-plugin.js";
import { bundledSkillFiles } from "./hermes-skills.js";
import type { Home, Runtime } from "./runtime.js";

const PLUGIN = "colony_memory";
/** The dot files among the skills are Hermes's own books, but for the skills that it has set aside. */
const TAKEN = only(
  ["memories/", "SOUL.md", "skills/"],
  /^skills\/\.(?!archive\/)|^memories\/(\.mem_|.*\.(bak\.\d+|lock)$)/,
);
/** The files of entries, with the setting that caps each, and its default. */
const CAPS = new Map([
  ["memories/MEMORY.md", { setting: "memory_char_limit", usual: 2200 }],
  ["memories/USER.md", { setting: "user_char_limit", usual: 1375 }],
]);

const configFile = (home: string) => ({ path: join(home, "config.yaml"), syntax: "yaml" }) as const;

export const hermes: Runtime = {
  name: "hermes",
  title: "Hermes",
  command: "hermes",
  activeHome,
  otherHomes() {
    const profiles = entriesOf(join(rootFolder(), "profiles"))
      .map((profile) => ({ home: homeOf(profile), profile }))
      .filter(({ home, profile }) => !profile.startsWith(".") && entriesOf(home).length > 0);
    return [{ home: rootFolder() }, ...profiles];
  },
  homeOf,
  folderOf: (home) => home,
  layout: ({ dir }) => layoutIn(dir),
  memoryFolder: (home) => join(home, "memories"),
  skill: plugin,
  hookPlugin: plugin,
  obstacles: oldPluginSteps,
  hookSettings: (home, launcher) => [
    {
      path: join(home, "plugins", PLUGIN, "hooks.json"),
      syntax: "json",
      entries: [{ key: ["command"], value: launcher }],
    },
    {
      ...configFile(home),
      entries: [listed(["plugins", "enabled"], PLUGIN)],
      // Whoever set the plugin up by hand still relies on it.
      outlastsHooks: /^\s*(export\s+)?COLONY_/m.test(textIn(join(home, ".env")) ?? ""),
    },
  ],
  hookAdvice: "If Hermes's gateway is running, run `hermes gateway restart`.",
  hooksOff(home) {
    const disabled = Object.values(objectAt(settingsIn(configFile(home)), "plugins", "disabled"));
    return disabled.includes(PLUGIN) ? `Run \`hermes plugins enable ${PLUGIN}\`.` : undefined;
  },
  variablesGo: (home) => `in ${join(home, ".env")}`,
};

function plugin(home: string): Placement {
  const installed = JSON.stringify({ command: [process.execPath, executableIn(packageRoot())] });
  return { folder: join(home, "plugins", PLUGIN), files: pluginFiles("hermes").set("installed.json", installed) };
}

function givenHome(): string {
  const onWindows = (): string => join(folderSetBy("LOCALAPPDATA") ?? inHome("AppData", "Local"), "hermes");
  return folderSetBy("HERMES_HOME") ?? (process.platform === "win32" ? onWindows() : inHome(".hermes"));
}

const isProfile = (home: string): boolean => basename(dirname(home)) === "profiles";

function rootFolder(): string {
  const home = givenHome();
  return isProfile(home) ? dirname(dirname(home)) : home;
}

function homeOf(profile: string | undefined): string {
  return profile ? join(rootFolder(), "profiles", profile) : rootFolder();
}

function activeHome(): Home {
  const home = givenHome();
  const name = basename(isProfile(home) ? home : (textIn(join(home, "active_profile")) ?? "").trim());
  const profile = name && name !== "default" ? name : undefined;
  return { home: homeOf(profile), profile };
}

function layoutIn(home: string): Layout {
  const isBundled = bundledSkillFiles(home);
  return {
    ...TAKEN,
    isTemplate: (name, document) => isTemplate(name, document) || isBundled(name),
    capOf(name) {
      const cap = CAPS.get(name);
      return cap && (Number(objectAt(settingsIn(configFile(home)), "memory")[cap.setting]) || cap.usual);
    },
    locked: async (path, write) => (CAPS.has(path) ? withFileLock(join(home, `${path}.lock`), write) : write()),
  };
}

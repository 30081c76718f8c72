import { existsSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { variable } from "../../config/options.js";
import { homeFolder } from "../../config/paths.js";
import type { JsonObject } from "../../format/json.js";
import { entriesOf } from "../../local/private-file.js";
import { pluginFiles, skillIn } from "../placement.js";
import { type Entry, listed, objectAt, settingsIn } from "../settings/edit.js";
import { folderSetBy, holdsSkills, only, SKILL, SKILLS_LAYOUT } from "./folders.js";
import type { Home, Part, Runtime } from "./runtime.js";

/** The workspace is also the agent's working folder, and may hold anything. */
const TAKEN = only(["*.md", "memory/", "skills/", ".agents/skills/"]);
const MAIN_AGENT = "main";

export const openClaw: Runtime = {
  name: "openclaw",
  title: "OpenClaw",
  command: "openclaw",
  activeHome,
  otherHomes: () =>
    [undefined, ...suffixesIn(userFolder(), ".openclaw-")]
      .map((profile) => ({ home: homeOf(profile), profile }))
      .filter(({ home }) => existsSync(join(home, "openclaw.json"))),
  homeOf,
  furtherParts(home): Part[] {
    const agents = new Set([...agentsOf(home).keys(), ...suffixesIn(home, "workspace-")]);
    const further = [...agents].filter((agent) => agent !== mainAgent(home) && agent !== "attestations");
    return [...further.map((agent) => ({ agent })), ...(holdsSkills(join(home, "skills")) ? [{ part: "skills" }] : [])];
  },
  folderOf: (home, { agent, part }) => (part ? join(home, "skills") : workspaceOf(home, agent ?? mainAgent(home))),
  layout: ({ part }) => (part ? SKILLS_LAYOUT : TAKEN),
  memoryFolder: (home) => workspaceOf(home, mainAgent(home)),
  skill: (home) => skillIn(join(home, "skills")),
  hookPlugin: (home) => ({ folder: join(home, "extensions", SKILL), files: pluginFiles("openclaw") }),
  hookSettings(home, launcher) {
    const plugin = ["plugins", "entries", SKILL];
    // An empty list allows every plugin, and one name in it would shut the others out.
    const restricted = Object.keys(objectAt(configOf(home), "plugins", "allow")).length > 0;
    const entries: Entry[] = [
      { key: [...plugin, "enabled"], value: true },
      { key: [...plugin, "hooks", "allowConversationAccess"], value: true },
      { key: [...plugin, "config", "command"], value: launcher },
      ...(restricted ? [listed(["plugins", "allow"], SKILL)] : []),
    ];
    return [{ ...configFile(home), entries }];
  },
  hookAdvice: "If OpenClaw's gateway is running, run `openclaw gateway restart`.",
  hooksOff(home) {
    const { enabled, deny } = objectAt(configOf(home), "plugins");
    const off = enabled === false || (Array.isArray(deny) && deny.includes(SKILL));
    return off ? `Look at plugins.enabled and plugins.deny in ${configFile(home).path}.` : undefined;
  },
  variablesGo: () => `in skills.entries.${SKILL}.env of openclaw.json`,
};

const userFolder = (): string => folderSetBy("OPENCLAW_HOME") ?? homeFolder();
const usualHome = (profile?: string): string => join(userFolder(), profile ? `.openclaw-${profile}` : ".openclaw");

function activeHome(): Home {
  const given = variable("OPENCLAW_PROFILE");
  const profile = given?.toLowerCase() === "default" ? undefined : given;
  return { home: pathIn(variable("OPENCLAW_STATE_DIR")) ?? usualHome(profile), profile };
}

function homeOf(profile: string | undefined): string {
  const active = activeHome();
  return active.profile === profile ? active.home : usualHome(profile);
}

/** OPENCLAW_HOME takes the place of `~`. */
function pathIn(setting: unknown): string | undefined {
  if (typeof setting !== "string" || !setting) return undefined;
  return resolve(setting.replace(/^~(?=$|[/\\])/, userFolder));
}

/** A variable speaks of the active home alone. */
const setFor = (home: string, name: string): string | undefined =>
  home === activeHome().home ? pathIn(variable(name)) : undefined;

const configFile = (home: string) =>
  ({ path: setFor(home, "OPENCLAW_CONFIG_PATH") ?? join(home, "openclaw.json"), syntax: "json5" }) as const;
const configOf = (home: string): JsonObject => settingsIn(configFile(home));

function suffixesIn(folder: string, prefix: string): string[] {
  return entriesOf(folder)
    .filter((name) => name.startsWith(prefix) && entriesOf(join(folder, name)).length > 0)
    .map((name) => name.slice(prefix.length));
}

/** By id. Earlier releases keep them in a list. */
function agentsOf(home: string): Map<string, JsonObject> {
  const agents = objectAt(configOf(home), "agents");
  const inList = Object.values(objectAt(agents, "list")).map((agent) => [String(objectAt(agent).id), agent] as const);
  const all = [...inList, ...Object.entries(objectAt(agents, "entries"))];
  return new Map(all.map(([id, agent]) => [basename(id), objectAt(agent)]));
}

function mainAgent(home: string): string {
  const [first, second] = agentsOf(home).keys();
  return first && !second ? first : MAIN_AGENT;
}

function workspaceOf(home: string, agent: string): string {
  const agents = agentsOf(home);
  const own = pathIn(agents.get(agent)?.workspace);
  if (own) return own;
  const root = pathIn(objectAt(configOf(home), "agents", "defaults").workspace);
  const inRoster = root ? join(root, agent) : join(home, `workspace-${agent}`);
  if (agent !== mainAgent(home) || (agents.size > 1 && existsSync(inRoster))) return inRoster;
  return root ?? setFor(home, "OPENCLAW_WORKSPACE_DIR") ?? join(home, "workspace");
}

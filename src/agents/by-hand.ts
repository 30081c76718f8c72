// `install`: the skill or plugin alone, for a user who sets the variables.
import { basename, join } from "node:path";
import type { Options } from "../config/options.js";
import { placeFiles } from "./place-files.js";
import { onPath } from "./runtimes/folders.js";
import { hermes } from "./runtimes/hermes.js";
import type { Runtime } from "./runtimes/runtime.js";

/** `parent` takes the place of the runtime's own folder of plugins or skills. */
export function installByHand(runtime: Runtime, parent: string | undefined, options: Options) {
  const { home } = runtime.activeHome();
  const { folder: usual, files } = runtime.skill(home);
  const folder = parent ? join(parent, basename(usual)) : usual;
  const next = [
    ...(runtime.obstacles?.(home, folder) ?? []),
    ...stepsFor(runtime, home, vaultStep(options, runtime.variablesGo(home))),
    "Run `colony-memory doctor` with those settings.",
    "Or run `colony-memory init`, which does all that, adds hooks, and protects instructions and skills too.",
  ];
  return { folder, ...placeFiles(folder, files), next };
}

function stepsFor(runtime: Runtime, home: string, vault: string): string[] {
  const memory = runtime.memoryFolder(home);
  if (runtime === hermes) {
    const switches = "COLONY_MEMORY_AUTO_BACKUP=1 and COLONY_MEMORY_AUTO_RESTORE=1";
    const automatic = `For automatic backups, set COLONY_MEMORY_DIR=${memory}, ${switches} there.`;
    const gap = "SOUL.md and skills/ lie outside that folder, and are not saved this way.";
    return ["Run `hermes plugins enable colony_memory`.", vault, `${automatic} ${gap}`];
  }
  const findable = onPath("colony-memory").length > 0 ? [] : ["Put the colony-memory executable on PATH."];
  return [...findable, vault, `Set COLONY_MEMORY_DIR there to the memory folder, which here is ${memory}.`];
}

function vaultStep({ apiKey, vault }: Options, where: string): string {
  if (apiKey || vault)
    return `Set ${vault ? "COLONY_MEMORY_VAULT" : "COLONY_MEMORY_API_KEY"} ${where}, as it is set here.`;
  return `Set COLONY_MEMORY_API_KEY, or COLONY_MEMORY_VAULT=local or s3://bucket/prefix, ${where}.`;
}

import { basename, join } from "node:path";
import * as z from "zod/mini";
import { placeFiles } from "../../agents/placement.js";
import { onPath } from "../../agents/runtimes/folders.js";
import { hermes } from "../../agents/runtimes/hermes.js";
import type { Runtime } from "../../agents/runtimes/runtime.js";
import { RUNTIMES } from "../../agents/sources.js";
import type { Options } from "../../config/options.js";
import { expandPath } from "../../config/paths.js";
import { invalidArguments } from "../../errors.js";
import { didYouMean } from "../../text/suggest.js";
import { operation } from "../operation.js";
import { option, strings } from "../schemas.js";

export default operation({
  summary: "Put only the plugin or skill in place, for hermes, openclaw, claude-code or codex.",
  effect: "write",
  faces: [],
  args: z.strictObject({
    runtime: option(z.string(), "Which runtime.", { phrase: true }),
    to: option(z.string(), "The folder of plugins or skills, if not the usual one.", { value: "FOLDER" }),
  }),
  result: z.object({
    runtime: z.string(),
    folder: z.string(),
    written: strings(),
    unchanged: strings(),
    next: strings(),
  }),
  words: ["runtime"],
  examples: [{ runtime: "hermes" }, { runtime: "claude-code", to: ".claude/skills" }],

  async run(args, { options }) {
    const name = (args.runtime ?? "").toLowerCase().replaceAll("_", "-");
    const runtime = RUNTIMES.get(name);
    if (!runtime) {
      const known = [...RUNTIMES.keys()];
      throw invalidArguments(`install takes one of ${known.join(", ")}.${name && didYouMean(name, known)}`);
    }
    const { home } = runtime.activeHome();
    const { folder: usual, files } = runtime.skill(home);
    const folder = args.to ? join(expandPath(args.to), basename(usual)) : usual;
    const next = [
      ...(runtime.obstacles?.(home, folder) ?? []),
      ...stepsFor(runtime, home, vaultStep(options, runtime.variablesGo(home))),
      "Run `colony-memory doctor` with those settings.",
      "Or run `colony-memory init`, which does all that, adds hooks, and protects instructions and skills too.",
    ];
    return { runtime: name, folder, ...placeFiles(folder, files), next };
  },

  print({ folder, written, next }, terminal) {
    const title = `${written.length > 0 ? "Installed" : "Already up to date"} in ${folder}. What is left:`;
    return [title, ...next.map((step, index) => `  ${index + 1}. ${step}`)].map(terminal.line).join("\n");
  },
});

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

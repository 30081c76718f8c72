import { optionsFromEnvironment } from "../../config/layers.js";
import { envelope } from "../../operations/context.js";
import { inertText } from "../../text/inert.js";
import { isTerminal, report, STDOUT, writeAll } from "../stdio.js";
import { perform } from "./commands.js";
import { identityPath, openProject } from "./project.js";
import { requestOf, splitWords } from "./request.js";

const USAGE = `Usage: fledge-memory <command> [--json]

  identity                                    Show this project's wallet and key
  save --key K --value V [--tier T] [--ttl H] Save a memory. Default: ephemeral, for 168 hours
  recall --key K                              Get a memory from any tier
  recall --query Q [--tier T]                 Search keys and values. Default: the ephemeral tier
  list [--tier T]                             List the keys
  delete --key K [--tier T]                   Delete a memory. --tier permanent writes a tombstone
  promote --key K [--tier T]                  Move a memory to the chain. Default: mutable

Tiers: ephemeral (this machine), mutable (an Algorand asset), permanent (Algorand notes).
The chain is at ALGOD_URL, INDEXER_URL and KMD_URL, or else is AlgoKit's LocalNet.
The project is the current folder. Back up its .fledge/memory-identity.json.`;

/** Behind `fledge-memory`. Returns the exit code. */
export async function runFledge(given: string[]): Promise<number> {
  const words = splitWords(given);
  if (words.help || (words.command ?? "help") === "help") return print(USAGE);
  // As under the fledge host, which takes the current folder for the project's root.
  const root = process.cwd();
  // Naming an identity makes the chain count as configured, also at the default URLs.
  const options = { ...optionsFromEnvironment(), chainIdentity: identityPath(root) };
  const reply = await envelope(options, { caller: "command" }, async (context) => {
    const request = requestOf(words);
    if (words.ignored.length > 0) {
      // A loose word may be part of a value that lost its quotes, so only flags are named.
      const named = words.ignored.map((word) => /^--[a-z-]{1,20}(?==|$)/.exec(word)?.[0] ?? "a word without a flag");
      context.warn("IGNORED", `Ignored: ${[...new Set(named)].join(", ")}.`);
    }
    return perform(request, await openProject(root, context));
  });
  for (const warning of reply.warnings ?? []) report("warning", warning);
  if (reply.status === "ok")
    return print(words.json ? JSON.stringify(reply.result.json) : reply.result.lines.join("\n"));
  const key = words.flags.get("--key");
  if (reply.error.code !== "MEMORY_NOT_FOUND") report("error", reply.error);
  else if (words.json && words.command !== "promote") print(JSON.stringify({ error: "not_found", key }));
  else report("error", { code: reply.error.code, message: `Memory not found: ${key}` });
  return 1;
}

function print(text: string): number {
  writeAll(STDOUT, `${isTerminal(STDOUT) ? inertText(text) : text}\n`);
  return 0;
}

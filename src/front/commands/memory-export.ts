import { rmSync } from "node:fs";
import { isatty } from "node:tty";
import { ColonyMemoryError, fileError, systemCode } from "../../errors.js";
import { openFacts } from "../../facts/open.js";
import { exportFacts } from "../../facts/transfer.js";
import { bestEffort, createSynced } from "../../local/private-file.js";
import { type Answer, envelope } from "../../operations/run.js";
import { inertText } from "../cli/terminal.js";
import { STDERR, STDOUT, writeAll } from "../stdio.js";
import type { Invocation } from "./define.js";
import { namedFile } from "./memory-file.js";

export async function run(invocation: Invocation): Promise<Answer | number> {
  const { flags, options, contextOptions } = invocation;
  const path = namedFile(invocation);
  const reply = await envelope(options, contextOptions, async (context) => {
    const scope = typeof flags.scope === "string" ? flags.scope : undefined;
    const lines = exportFacts(await openFacts(context), { scope }, flags.private === true);
    const text = lines.map((line) => `${line}\n`).join("");
    if (path) create(path, text);
    else writeAll(STDOUT, isatty(STDOUT) ? inertText(text) : text);
    return { exported: lines.length };
  });
  if (path || reply.status === "error") return reply;
  for (const { code, message } of reply.warnings ?? []) writeAll(STDERR, `warning ${code}: ${message}\n`);
  return 0;
}

function create(path: string, text: string): void {
  try {
    createSynced(path, text);
  } catch (error) {
    if (systemCode(error) === "EEXIST") {
      throw new ColonyMemoryError("CONFLICT", `${JSON.stringify(path)} exists. Name a new file, or redirect stdout.`);
    }
    // Half an export would pass for a whole one.
    bestEffort(() => rmSync(path));
    throw fileError("write", path, error);
  }
}

import { isatty } from "node:tty";
import { placeFiles } from "../../agents/install/place-files.js";
import { RUNTIMES } from "../../agents/install/runtimes.js";
import { expandPath } from "../../config/settings.js";
import { invalidArguments } from "../../operations/arguments.js";
import type { Answer } from "../../operations/run.js";
import { didYouMean } from "../../text/suggest.js";
import { hyphenated } from "../cli/flags.js";
import { inertLine } from "../cli/terminal.js";
import { STDOUT, writeAll } from "../stdio.js";
import type { Invocation } from "./define.js";

export async function run({ flags, positionals, options }: Invocation): Promise<Answer | number> {
  const name = hyphenated(positionals.join(" ").toLowerCase());
  const runtime = RUNTIMES.get(name);
  if (!runtime) {
    const known = [...RUNTIMES.keys()];
    throw invalidArguments(`install takes one of ${known.join(", ")}.${name && didYouMean(name, known)}`);
  }
  const { folder, files, steps } = runtime(
    typeof flags.to === "string" && flags.to ? expandPath(flags.to) : undefined,
    options,
  );
  const { written, unchanged } = placeFiles(folder, files);
  const next = [...steps, "Run `colony-memory doctor` with those settings."];
  if (flags.json || !isatty(STDOUT))
    return { status: "ok", result: { runtime: name, folder, written, unchanged, next } };
  const title = `${written.length > 0 ? "Installed" : "Already up to date"} in ${folder}. What is left:`;
  writeAll(STDOUT, `${[title, ...next.map((step, index) => `  ${index + 1}. ${step}`)].map(inertLine).join("\n")}\n`);
  return 0;
}

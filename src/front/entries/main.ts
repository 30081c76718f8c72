import { start } from "../start.js";
import { serveStdin } from "../stdin.js";
import { stdinIsTerminal } from "../stdio.js";

start(async (words) => {
  if (words.length === 0 && !(await stdinIsTerminal())) return serveStdin();
  return (await import("../cli/run.js")).runCommandLine(words);
});

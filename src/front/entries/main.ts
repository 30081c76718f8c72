import { start } from "../start.js";
import { stdinIsTerminal } from "../stdio.js";

start(async (words) => {
  if (words[0] === "hook") return (await import("../hooks/run.js")).runHook(words.slice(1));
  if (words.length === 0 && !stdinIsTerminal()) return (await import("../stdin.js")).serveStdin();
  return (await import("../cli/run.js")).runCommandLine(words);
});

import { start } from "../start.js";

start(async (words) => (await import("../cli/old-plugin.js")).runOldCommandLine(words));

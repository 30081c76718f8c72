import { start } from "../start.js";

start(async (words) => (await import("../fledge/run.js")).runFledge(words));

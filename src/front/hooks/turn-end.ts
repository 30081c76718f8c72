// `hook turn-end` as a program of one small file that reads no settings, since an agent waits for it after every turn.
// The launcher starts it.
import { endTurn, serveHook } from "./protocol.js";

const [runtime = "", dataDir = "", executable = ""] = process.argv.slice(2);
serveHook((input) => endTurn({ dataDir, executable }, runtime, input)).then(() => process.exit(0));

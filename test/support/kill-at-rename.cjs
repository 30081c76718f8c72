// Loaded with --require: kills the process just before it would put a file at a path that ends in KILL_AT, or just
// after it has put one at a path that ends in KILL_AFTER.
const fs = require("node:fs");

const { renameSync } = fs;
fs.renameSync = (from, to) => {
  if (to.endsWith(process.env.KILL_AT)) process.kill(process.pid, "SIGKILL");
  renameSync(from, to);
  if (to.endsWith(process.env.KILL_AFTER)) process.kill(process.pid, "SIGKILL");
};

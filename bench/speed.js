// The built executable beside restic, git and the Python library. Without arguments, this prints its usage.
import { resolve } from "node:path";
import { parseArgs } from "node:util";
import { EXECUTABLE } from "../test/support/agent.js";
import { python, remoteRestore } from "./beside-python.js";
import { firstBackup, restore, smallEdit } from "./beside-restic.js";
import { save, sync } from "./each-turn.js";
import { hook } from "./hook.js";
import { atTheLimit, awkward, refusals } from "./limits.js";
import { history, space } from "./long-history.js";
import { manyLines } from "./many-lines.js";
import { manySnapshots } from "./many-snapshots.js";
import { machineLine, readVersions } from "./support.js";

const PARTS = {
  hook,
  save,
  sync,
  edit: smallEdit,
  first: firstBackup,
  restore,
  history,
  space,
  refusals,
  limit: atTheLimit,
  awkward,
  lines: manyLines,
  snapshots: manySnapshots,
  python,
  "remote-restore": remoteRestore,
};
/** It is one row of `python`. */
const USUAL = Object.keys(PARTS).filter((name) => name !== "remote-restore");

const USAGE = `Usage: npm run bench -- HISTORY [PART…] [--rounds N] [--alone] [--executable PATH]
  PART          ${Object.keys(PARTS).join(", ")}. Default: all.
  --rounds      How many runs a median is taken of. Default: 11.
  --alone       In edit, first and restore, leave out restic, git and the encrypted run.
  --executable  Another copy's bin/colony-memory.js, such as an installed one or an older release.`;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    rounds: { type: "string", default: "11" },
    alone: { type: "boolean", default: false },
    executable: { type: "string", default: EXECUTABLE },
  },
});
const [path, ...chosen] = positionals;
if (!path || !/^[1-9]\d*$/.test(values.rounds) || !chosen.every((name) => Object.hasOwn(PARTS, name))) {
  console.error(USAGE);
  process.exit(1);
}

const versions = readVersions(path);
const setting = {
  command: [process.execPath, resolve(values.executable)],
  versions,
  notebook: versions.at(-1),
  rounds: Number(values.rounds),
  alone: values.alone,
};
console.log(`${machineLine()}; medians of ${setting.rounds}.\n`);
for (const name of chosen.length > 0 ? chosen : USUAL) await PARTS[name](setting);

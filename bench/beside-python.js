// The same requests to us and to the Python library, each with a loopback Colony that holds 14 snapshots.
import { join } from "node:path";
import { generateSecret } from "../src/crypto/age.ts";
import { pythonWith } from "../test/peers/support/tools.js";
import { ROOT } from "../test/support/agent.js";
import { bareNode, measure, mediansInTurns } from "./measure.js";
import { against, milliseconds, onColony, printTable } from "./support.js";

function edited(notebook, edit) {
  const [[name, text]] = Object.entries(notebook);
  return { action: "backup", documents: { ...notebook, [name]: `${text}\n- Note ${edit}.` }, prune_keep: 14 };
}

const RESTORE = {
  work: "restore on a new machine",
  delay: 80,
  target: 0.5,
  request: () => ({ action: "restore" }),
  newMachine: true,
};
const CASES = [
  { work: "`status`", delay: 0, target: 0.6, request: () => ({ action: "status" }) },
  { work: "backup of a small edit, `prune_keep: 14`", delay: 0, target: 0.6, request: edited },
  { work: "the same", delay: 80, target: 0.17, request: (notebook, round) => edited(notebook, `b${round}`) },
  // The Python library has no such argument, and stores the documents again.
  {
    work: "backup with nothing changed, `skip_unchanged`",
    delay: 80,
    target: 0.12,
    request: (notebook) => edited(notebook, "same"),
    ourArgs: { skip_unchanged: true },
  },
  RESTORE,
  { work: "`list_snapshots`", delay: 80, target: 0.17, request: () => ({ action: "list_snapshots" }) },
];

/** One program with a vault of its own. Format 1 needs more than the free quota for 14 snapshots. */
async function side(command, versions, env) {
  const { colony, agent } = await onColony(env, { quota: 100e6 });
  for (const documents of versions.slice(-14)) {
    await measure(command, agent, JSON.stringify({ action: "backup", documents }));
  }
  return { command, colony, agent };
}

async function compare({ command, versions, notebook, rounds }, cases) {
  const python = [join(await pythonWith("colony-memory"), "python"), join(ROOT, "test/peers/support/python_skill.py")];
  const ours = await side(command, versions);
  const theirs = await side(python, versions);
  const sides = [ours, theirs, await side(command, versions, { COLONY_MEMORY_SECRET: await generateSecret() })];

  const [times, costs] = [[], []];
  for (const { work, delay, target, request, ourArgs, newMachine } of cases) {
    const turns = sides.map((who) => async (round) => {
      const input = JSON.stringify({ ...request(notebook, round), ...(who === theirs ? {} : ourArgs) });
      Object.assign(who.colony, { delay, log: [] });
      const result = await measure(who.command, newMachine ? who.agent.elsewhere() : who.agent, input);
      const bytes = who.colony.log.reduce((total, { bytesIn, bytesOut }) => total + bytesIn + bytesOut, 0);
      return { ...result, requests: who.colony.log.length, kilobytes: bytes / 1000 };
    });
    for (const turn of turns) await turn("warm-up");
    const [our, their, secret, node] = await mediansInTurns(rounds, [...turns, () => bareNode(ours.agent)]);
    const ratios = [against(our.ms / their.ms, target, 3), `${(secret.ms / our.ms).toFixed(2)}×`];
    times.push([work, ...[delay, node.ms + delay, our.ms, their.ms].map(milliseconds), ...ratios]);
    const both = (figure) => `${our[figure].toFixed(0)} / ${their[figure].toFixed(0)}`;
    costs.push([work, ...["requests", "kilobytes", "peak"].map(both)]);
  }
  printTable(["Work", "Delay", "Floor", "Ours", "Python", "Ratio", "With a secret"], times);
  printTable(["Ours / Python", "Requests", "Kilobytes", "Peak memory, MB"], costs);
  await Promise.all(sides.map(({ colony }) => colony.stop()));
}

export const python = (setting) => compare(setting, CASES);
export const remoteRestore = (setting) => compare(setting, [RESTORE]);

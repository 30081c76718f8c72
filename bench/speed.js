// The installed executable beside the Python library: npm run bench -- HISTORY [ROUNDS]
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { join } from "node:path";
import { generateSecret } from "../src/crypto/age.ts";
import { packed, projectWith, pythonWith } from "../test/peers/support/tools.js";
import { finished, ROOT } from "../test/support/agent.js";
import { withPeakMemory } from "./peak-memory.js";
import { inTurns, machineLine, onColony, printTable, readVersions } from "./support.js";

const versions = readVersions(process.argv[2]).slice(-14);
const rounds = Number(process.argv[3] ?? 11);
const notebook = versions.at(-1);
const [python, project] = await Promise.all([pythonWith("colony-memory"), packed().then(projectWith)]);
const ourCommand = [process.execPath, join(project, "node_modules/.bin/colony-memory")];
const theirCommand = [join(python, "python"), join(ROOT, "test/peers/support/python_skill.py")];

async function run([program, ...args], { env }, input) {
  const child = spawn(program, args, { env });
  const output = finished(child);
  child.stdin.end(input);
  const { code, stdout, stderr } = await output;
  assert.equal(code, 0, stdout + stderr);
}

/** One program with a vault of its own that holds 14 snapshots. Format 1 needs more than the free quota for those. */
async function side(command, env) {
  const { colony, agent } = await onColony(env, { quota: 100e6 });
  for (const documents of versions) await run(command, agent, JSON.stringify({ action: "backup", documents }));
  return { command, colony, agent };
}

const ours = await side(ourCommand);
const theirs = await side(theirCommand);
const encrypted = await side(ourCommand, { COLONY_MEMORY_SECRET: await generateSecret() });
const sides = [ours, theirs, encrypted];

const [edited] = Object.keys(notebook);
const backup = (edit) => ({
  action: "backup",
  documents: { ...notebook, [edited]: `${notebook[edited]}\n- Note ${edit}.` },
  prune_keep: 14,
});
const cases = [
  { work: "`status`", delay: 0, target: 0.6, request: () => ({ action: "status" }) },
  { work: "backup of a small edit, `prune_keep: 14`", delay: 0, target: 0.6, request: backup },
  { work: "the same", delay: 80, target: 0.17, request: (round) => backup(`b${round}`) },
  // The Python library has no such argument, and stores the documents again.
  {
    work: "backup with nothing changed, `skip_unchanged`",
    delay: 80,
    target: 0.12,
    request: () => backup("same"),
    ourArgs: { skip_unchanged: true },
  },
  {
    work: "restore on a new machine",
    delay: 80,
    target: 0.7,
    request: () => ({ action: "restore" }),
    newMachine: true,
  },
  { work: "`list_snapshots`", delay: 80, target: 0.17, request: () => ({ action: "list_snapshots" }) },
];

const [times, costs] = [[], []];
for (const { work, delay, target, request, ourArgs, newMachine } of cases) {
  const input = (who, round) => Buffer.from(JSON.stringify({ ...request(round), ...(who === theirs ? {} : ourArgs) }));
  const agentOf = ({ agent }) => (newMachine ? agent.elsewhere() : agent);
  const cost = [];
  for (const who of sides) {
    who.colony.delay = delay;
    await run(who.command, agentOf(who), input(who, "warm-up"));
    who.colony.log = [];
    const { peak } = await withPeakMemory(who.command, agentOf(who), input(who, "measured"));
    const bytes = who.colony.log.reduce((total, { bytesIn, bytesOut }) => total + bytesIn + bytesOut, 0);
    cost.push({ requests: who.colony.log.length, kilobytes: Math.round(bytes / 1000), peak });
  }
  const turns = sides.map((who) => {
    const inputs = Array.from({ length: rounds }, (_, round) => input(who, round));
    return (round) => run(who.command, agentOf(who), inputs[round]);
  });
  const [our, their, secret, bare] = await inTurns(rounds, ...turns, () =>
    run([process.execPath, "-e", "0"], ours.agent, ""),
  );
  const ms = (time) => `${time.toFixed(0)} ms`;
  const met = our / their <= target ? "" : " (missed)";
  times.push([
    work,
    ms(delay),
    ms(bare + delay),
    ms(our),
    ms(their),
    (our / their).toFixed(3) + met,
    target,
    `${(secret / our).toFixed(2)}×`,
  ]);
  costs.push([work, ...["requests", "kilobytes", "peak"].map((figure) => `${cost[0][figure]} / ${cost[1][figure]}`)]);
}

console.log(`${machineLine()}; medians of ${rounds}. The floor is \`node -e 0\` plus one round trip.\n`);
printTable(["Work", "Delay", "Floor", "Ours", "Python", "Ratio", "Target", "With a secret"], times);
printTable(["Ours / Python", "Requests", "Kilobytes", "Peak memory, MB"], costs);
await Promise.all(sides.map(({ colony }) => colony.stop()));

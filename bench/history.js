// Times the questions about a history against a restore, each as a whole process with a warm cache and a folder vault.
// Usage: npm run build && node --import tsx bench/history.js HISTORY.jsonl.gz [ROUNDS]
import assert from "node:assert/strict";
import { join } from "node:path";
import { Context } from "../src/operations/context.ts";
import { storeFor } from "../src/operations/stores.ts";
import { EXECUTABLE, localAgent } from "../test/support/agent.js";
import { measure, mediansInTurns } from "./measure.js";
import { machineLine, megabytes, printTable, readVersions } from "./support.js";

const VERSIONS_A_COMMIT = 100;
const versions = readVersions(process.argv[2]);
const rounds = Number(process.argv[3] ?? 11);

/** Each further lap makes the same changes once more, to copies of the files in a folder of its own. */
function* lapsOf(count) {
  const documents = new Map();
  for (let lap = 0; lap < count; lap++) {
    const folder = lap === 0 ? "" : `lap-${lap}/`;
    for (const [index, version] of versions.entries()) {
      const previous = versions[index - 1] ?? (lap === 0 ? {} : version);
      for (const name of Object.keys(previous)) if (!(name in version)) documents.delete(folder + name);
      for (const [name, text] of Object.entries(version))
        if (previous[name] !== text) documents.set(folder + name, text);
      yield { documents: new Map(documents) };
    }
  }
}

async function agentWith(laps) {
  const agent = localAgent();
  const context = new Context({ vault: agent.env.COLONY_MEMORY_VAULT, home: agent.home });
  const store = await storeFor(context, "default", "write");
  const all = [...lapsOf(laps)];
  for (let start = 0; start < all.length; start += VERSIONS_A_COMMIT) {
    const earlier = all.slice(start, start + VERSIONS_A_COMMIT);
    await store.backup({ ...earlier.pop(), earlier });
  }
  const ids = (await store.list()).map((info) => info.snapshot_id);
  assert.equal(ids.length, all.length);
  await context.close();
  return { agent, oldest: ids.at(-1) };
}

const editsOf = (name) => new Set(versions.map((version) => version[name])).size;
const [mostEdited] = Object.keys(versions.at(-1)).sort((left, right) => editsOf(right) - editsOf(left));
const SENTENCE = "how do I use python to run a command with a timeout?";
const CASES = {
  "`restore`": () => ["restore"],
  "`diff`, oldest to newest": ({ oldest }) => ["diff", "--base", oldest],
  "`search`, the newest": () => ["search", "sqlite full-text search"],
  "`search`, all history, a sentence": () => ["search", SENTENCE, "--history"],
  "`log`": () => ["log"],
  "`blame`, the most edited file": () => ["blame", mostEdited],
  "`lost`": () => ["lost"],
  "`view`": ({ agent }) => ["view", "--out", join(agent.home, "page.html")],
};

const run = (label, argsFor) => measure([process.execPath, EXECUTABLE, ...argsFor(label)], label.agent);
const labels = [await agentWith(1), await agentWith(10)];
const works = Object.values(CASES).flatMap((argsFor) => labels.map((label) => () => run(label, argsFor)));
for (const label of labels) await run(label, CASES["`lost`"]);
const results = await mediansInTurns(rounds, works);

const rows = Object.keys(CASES).map((name, index) => {
  const [once, tenfold] = results.slice(2 * index);
  const ratio = (of, to) => `${(of.ms / to.ms).toFixed(2)}× (${(of.cpu / to.cpu).toFixed(2)}×)`;
  return [
    name,
    `${once.ms.toFixed(0)} ms`,
    ratio(once, results[0]),
    ratio(tenfold, once),
    `${tenfold.peak.toFixed(0)} MB`,
  ];
});
console.log(`${versions.length} versions, medians of ${rounds}, processor time in brackets; ${machineLine()}\n`);
printTable(["Action", "Time", "Against a restore", "Ten times the history", "Peak memory there"], rows);
console.log(`The page takes ${megabytes(JSON.parse((await run(labels[0], CASES["`view`"])).stdout).bytes)}.`);

import { readFileSync } from "node:fs";
import { cpus, totalmem } from "node:os";
import { gunzipSync } from "node:zlib";
import { Agent } from "../test/support/agent.js";
import { API_KEY, ColonyServer } from "../test/support/colony-server.js";

export const machineLine = () =>
  `Node ${process.versions.node}, ${cpus().length} cores of ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GB`;

/** Each version of a history file: one `{changes}` a line, where null removes a document. */
export function readVersions(path) {
  if (!path) throw new Error("Give the path of the notebook's history, til-history.jsonl.gz.");
  const documents = new Map();
  return gunzipSync(readFileSync(path))
    .toString()
    .trim()
    .split("\n")
    .map((line) => {
      for (const [name, text] of Object.entries(JSON.parse(line).changes)) {
        if (text === null) documents.delete(name);
        else documents.set(name, text);
      }
      return Object.fromEntries(documents);
    });
}

export const median = (values) => values.toSorted((left, right) => left - right)[values.length >> 1];

export async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** The median time of each piece of work, taken in turns so that a busy machine slows all alike. */
export async function inTurns(rounds, ...works) {
  const times = works.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, work] of works.entries()) times[index].push(await timed(() => work(round)));
  }
  return times.map(median);
}

export async function onColony(env = {}, settings = {}) {
  const colony = await ColonyServer.start(settings);
  return { colony, agent: new Agent({ COLONY_MEMORY_API_KEY: API_KEY, COLONY_MEMORY_API_BASE: colony.base, ...env }) };
}

export function printTable(header, rows) {
  for (const cells of [header, header.map(() => "---"), ...rows]) console.log(`| ${cells.join(" | ")} |`);
  console.log();
}

export const megabytes = (bytes) => `${(bytes / 1e6).toFixed(2)} MB`;
export const milliseconds = (time) => `${time.toFixed(0)} ms`;

/** A figure beside the most that it should be. */
export function against(figure, target, digits = 2) {
  return `${figure.toFixed(digits)} (target ${target}${figure > target ? ", missed" : ""})`;
}

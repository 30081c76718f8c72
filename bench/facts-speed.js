// Facts and recall through the built executable, as multiples of `node -e 0`. Runs take turns, and medians are compared.
// node --import tsx bench/facts-speed.js DATA.json.gz HISTORY.jsonl.gz [facts] [many] [files] [full]
//   [--model FOLDER] [--rounds N]
// The facts are the data's, repeated under new keys and sources, so common words are as common as in real text.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { gunzipSync } from "node:zlib";
import { generateX25519Identity } from "age-encryption";
import { resolveSettings } from "../src/config/settings.ts";
import { factCorpus } from "../src/facts/fact-corpus.ts";
import { openFacts } from "../src/facts/open.ts";
import { fillVectors } from "../src/facts/vector/fill.ts";
import { withModel } from "../src/facts/vector/model.ts";
import { Agent, EXECUTABLE } from "../test/support/agent.js";
import { bareNode, measure, mediansInTurns } from "./measure.js";
import { against, machineLine, megabytes, milliseconds, printTable, readVersions, timed } from "./support.js";
import { copiesOf } from "./workspace.js";

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: { model: { type: "string" }, rounds: { type: "string", default: "11" } },
});
const [dataPath, historyPath, ...chosen] = positionals;
if (!historyPath) throw new Error("Give the conversations and the history of the notebook.");
const conversations = JSON.parse(gunzipSync(readFileSync(dataPath)));
const memories = conversations.flatMap((conversation) => conversation.memories);
const questions = conversations.flatMap((conversation) => conversation.questions);
const noteQuestions = readFileSync(new URL("notebook-questions.tsv", import.meta.url), "utf8").match(/(?<=\t).*/g);
const queryAt = (round) => questions[(round * 37) % questions.length].query;
const DISTINCT_IN_FULL = 1000;
const rows = [];

const newAgent = (env) =>
  new Agent({ COLONY_MEMORY_VAULT: "local", COLONY_MEMORY_MAX_FACTS_PER_HOUR: "1000000", ...env });

async function ask(agent, request) {
  const result = await measure([process.execPath, EXECUTABLE], agent, JSON.stringify(request));
  assert.doesNotMatch(result.stdout, /"code":"(?!TRUNCATED)/);
  return result;
}

function writeOf(count, distinct = memories.length) {
  const items = Array.from({ length: count }, (_, index) => {
    const { value, source } = memories[index % distinct];
    const kind = ["preference", "lesson"][index % 500] ?? "fact";
    return { key: `k${index}`, value, kind, source: `${source}/${Math.floor(index / 500)}` };
  });
  return { action: "memory_write", items };
}

/** Each work is [title, function of the round, target]. The function gives a request, or its own figures. */
async function compare(agent, subject, works) {
  const runs = works.map(([, work]) => async (round) => {
    const result = await work(round);
    return result.action ? ask(agent, result) : result;
  });
  const [node, ...medians] = await mediansInTurns(Number(flags.rounds), [() => bareNode(agent), ...runs]);
  for (const [index, [title, , target]] of works.entries()) {
    const { ms, cpu } = medians[index];
    const ratio = target ? against(ms / node.ms, target, 1) : (ms / node.ms).toFixed(1);
    rows.push([`${title}, ${subject}`, milliseconds(ms), ratio, cpu ? (cpu / node.cpu).toFixed(1) : ""]);
  }
}

const recall = (round) => ({ action: "memory_recall", query: queryAt(round) });
const everyday = (contextTarget) => [
  ["Write", (round) => ({ action: "memory_write", key: `new.${round}`, value: memories[round].value, source: "new" })],
  ["Recall", recall],
  ["Context", (round) => ({ action: "memory_context", scope: "shop", query: queryAt(round) }), contextTarget],
  ["Forget", (round) => ({ action: "memory_forget", key: `k${round * 401}` })],
];

async function facts() {
  const agent = newAgent({ COLONY_MEMORY_SECRET: await generateX25519Identity() });
  await ask(agent, writeOf(10_000));
  await compare(agent, "10,000 facts", everyday(4));
}

async function many() {
  const agent = newAgent();
  let done = false;
  const writing = ask(agent, writeOf(100_000)).finally(() => {
    done = true;
  });
  // `ask` throws if one of them fails.
  for (let other = 0; !done; other++)
    await Promise.all([ask(agent, { action: "memory_write", value: `${other}` }), sleep(1000)]);
  const { ms, cpu } = await writing;
  const size = megabytes(statSync(join(agent.home, "facts/default/facts.db")).size);
  rows.push([`Write 100,000 facts beside other writers (${size})`, milliseconds(ms), "", milliseconds(cpu)]);
  await compare(agent, "100,000 facts", everyday());
}

async function files() {
  const notebook = readVersions(historyPath).at(-1);
  for (const [copies, target] of [
    [1, 4],
    [10, 8],
  ]) {
    const agent = newAgent();
    await ask(agent, { action: "backup", documents: copiesOf(notebook, copies) });
    const request = (round) => ({ action: "memory_recall", query: noteQuestions[round % 100], files: true });
    const subject = `${copies} × the notebook`;
    const { ms, cpu } = await ask(agent, request(0));
    rows.push([`First recall over files, ${subject}`, milliseconds(ms), "", milliseconds(cpu)]);
    await compare(agent, subject, [["Recall over files", request, target]]);
  }
}

/** As memory_enable does, but the model reads each text only once. */
async function giveVectors({ home }) {
  const settings = resolveSettings({ home, model: flags.model, mode: "full" });
  const corpus = factCorpus(await openFacts({ settings, warn: assert.fail, now: () => new Date() }));
  await withModel(settings, ({ model }) => {
    const read = new Map();
    const embed = (text) => read.get(text) ?? read.set(text, model.embed(text)).get(text);
    return fillVectors(corpus, { ...model, embed }, Number.POSITIVE_INFINITY);
  });
}

async function full() {
  const agent = newAgent({ COLONY_MEMORY_MODEL: flags.model, COLONY_MEMORY_MODE: "full" });
  await ask(agent.with({ COLONY_MEMORY_MODE: "light" }), writeOf(10_000, DISTINCT_IN_FULL));
  const ms = await timed(() => giveVectors(agent));
  rows.push(["Give a fact its vector", milliseconds(ms / DISTINCT_IN_FULL), "", ""]);
  const server = agent.start(["mcp"]);
  const replies = createInterface(server.stdout);
  const call = async ({ action: name, ...args }) => {
    const message = { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, arguments: args } };
    server.stdin.write(`${JSON.stringify(message)}\n`);
    assert.match((await once(replies, "line"))[0], /^(?!.*warnings).*score/);
  };
  await call(recall(1));
  await compare(agent, "10,000 facts", [
    ["Recall in `full`", recall, 12],
    ["The same in a running MCP server", async (round) => ({ ms: await timed(() => call(recall(round))) }), 1],
  ]);
  server.stdin.end();
}

for (const part of [facts, many, files, ...(flags.model ? [full] : [])]) {
  if (chosen.length === 0 || chosen.includes(part.name)) await part();
}
console.log(`${machineLine()}\n`);
printTable(["Work", "Time", "× `node -e 0`", "The same by processor time"], rows);

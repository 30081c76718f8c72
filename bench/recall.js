// How often recall has the answer among its top 10, through the product's actions.
// node --import tsx bench/recall.js [--conversations DATA.json.gz] [--notebook HISTORY.jsonl.gz] [--model FOLDER]
//   [--tuning] [--keep FOLDER]
// DATA is [{memories: [{key, value, source}], questions: [{query, evidence}]}]. With a model, the mode is full.
// --tuning leaves the held-out questions unseen. --keep saves the stores, and so their vectors, for the next run.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { gunzipSync } from "node:zlib";
import { answer } from "../src/operations/run.ts";
import { temporaryFolder } from "../test/support/agent.js";
import { printTable, readVersions } from "./support.js";

const TUNING_CONVERSATIONS = 3;
const text = { type: "string" };
const { values: flags } = parseArgs({
  options: { conversations: text, notebook: text, model: text, keep: text, tuning: { type: "boolean" } },
});
if (!flags.conversations && !flags.notebook) throw new Error("Give --conversations or --notebook.");
const mode = flags.model ? "full" : "light";
const homes = flags.keep ?? temporaryFolder();

async function ask(home, request, expected = []) {
  const reply = await answer(request, { home, vault: "local", mode, model: flags.model });
  // A warning may mean that the model was not used.
  const faults = reply.error ? [reply.error] : (reply.warnings ?? []).filter(({ code }) => !expected.includes(code));
  if (faults.length > 0) throw new Error(JSON.stringify(faults));
  return reply.result;
}

/** `setUp` runs once for each store, and then every entry gets its vector. */
async function storeFor(name, setUp) {
  const home = join(homes, name);
  if (!existsSync(home)) await setUp((request) => ask(home, request, ["VECTORS_PENDING"]));
  if (flags.model) await ask(home, { action: "memory_enable", operation: "download" });
  return home;
}

/** One store a conversation. A question scores the share of its evidence that is found. */
async function conversationScores() {
  const conversations = JSON.parse(gunzipSync(readFileSync(flags.conversations)));
  const scores = [];
  for (const [index, { memories, questions }] of conversations.entries()) {
    const tuned = index < TUNING_CONVERSATIONS;
    if (flags.tuning && !tuned) break;
    const home = await storeFor(`conversation-${index}`, (run) => run({ action: "memory_write", items: memories }));
    for (const { query, evidence } of questions) {
      const keys = (await ask(home, { action: "memory_recall", query })).map(({ key }) => key);
      scores.push({ tuned, share: evidence.filter((key) => keys.includes(key)).length / evidence.length });
    }
  }
  return scores;
}

/** A question scores if a passage of its note is found. */
async function notebookScores() {
  const home = await storeFor("notebook", async (run) => {
    await run({ action: "backup", documents: readVersions(flags.notebook).at(-1) });
    await run({ action: "memory_recall", query: "index", files: true });
  });
  const lines = readFileSync(new URL("notebook-questions.tsv", import.meta.url), "utf8").match(/^[^#\n].*/gm);
  const scores = [];
  for (const [index, [note, query]] of lines.map((line) => line.split("\t")).entries()) {
    const tuned = index % 2 === 0;
    if (flags.tuning && !tuned) continue;
    const passages = await ask(home, { action: "memory_recall", query, files: true });
    scores.push({ tuned, share: Number(passages.some(({ name }) => name === note)) });
  }
  return scores;
}

function row(title, scores) {
  const parts = [scores, scores.filter(({ tuned }) => tuned), scores.filter(({ tuned }) => !tuned)];
  const percent = (part) => (100 * part.reduce((total, { share }) => total + share, 0)) / part.length;
  return [title, ...parts.map((part) => (part.length ? `${percent(part).toFixed(1)}% of ${part.length}` : ""))];
}

printTable(
  [`\`${mode}\``, "All", "Tuned on", "Held out"],
  [
    ...(flags.conversations ? [row("Conversations", await conversationScores())] : []),
    ...(flags.notebook ? [row("Notebook", await notebookScores())] : []),
  ],
);

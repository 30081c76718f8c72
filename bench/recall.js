// Top-10 evidence recall through the product's actions, with one store for each conversation.
// node --import tsx bench/recall.js DATA.json[.gz] [MODEL_FOLDER]
// DATA is [{memories: [{key, value, source}], questions: [{query, evidence}]}]. With a model, the mode is full.
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { answer } from "../src/operations/run.ts";

const [path, model] = process.argv.slice(2);
if (!path) throw new Error("Usage: node --import tsx bench/recall.js DATA.json[.gz] [MODEL_FOLDER]");
const bytes = readFileSync(path);
const conversations = JSON.parse(path.endsWith(".gz") ? gunzipSync(bytes) : bytes);
const scratch = mkdtempSync(join(tmpdir(), "colony-memory-bench-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));

async function ask(request, home) {
  const reply = await answer(request, { home, vault: "local", mode: model ? "full" : "light", model });
  // A warning may mean that the model was not used.
  if (reply.status !== "ok" || reply.warnings) throw new Error(JSON.stringify(reply.error ?? reply.warnings));
  return reply.result;
}

function report(name, shares) {
  const percent = (100 * shares.reduce((total, share) => total + share, 0)) / shares.length;
  console.log(`${name}: ${percent.toFixed(1)}% on ${shares.length} questions`);
}

const all = [];
for (const [index, { memories, questions }] of conversations.entries()) {
  const home = join(scratch, String(index));
  for (let start = 0; start < memories.length; start += 100) {
    await ask({ action: "memory_write", items: memories.slice(start, start + 100) }, home);
  }
  const shares = [];
  for (const { query, evidence } of questions) {
    const keys = (await ask({ action: "memory_recall", query, limit: 10 }, home)).map((fact) => fact.key);
    shares.push(evidence.filter((key) => keys.includes(key)).length / evidence.length);
  }
  report(`conversation ${index + 1}`, shares);
  all.push(...shares);
}
report(model ? "full" : "light", all);

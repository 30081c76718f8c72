// Whole processes of the built executable, as multiples of `node -e 0`. Runs alternate, and medians are compared.
// npm run build && node bench/facts-speed.js DATA.json[.gz] [MODEL_FOLDER]
// The facts are the data's, repeated under new keys and sources, so common words are as common as in real text.
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { gunzipSync } from "node:zlib";
import { generateX25519Identity } from "age-encryption";

const ROUNDS = 21;
const EXECUTABLE = fileURLToPath(new URL("../bin/colony-memory.js", import.meta.url));
const [path, model] = process.argv.slice(2);
if (!path) throw new Error("Usage: node bench/facts-speed.js DATA.json[.gz] [MODEL_FOLDER]");
const bytes = readFileSync(path);
const conversations = JSON.parse(path.endsWith(".gz") ? gunzipSync(bytes) : bytes);
const memories = conversations.flatMap((conversation) => conversation.memories);
const questions = conversations.flatMap((conversation) => conversation.questions);
const scratch = mkdtempSync(join(tmpdir(), "colony-memory-bench-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));

function timed(args, env, request = {}) {
  const start = performance.now();
  const child = spawnSync(process.execPath, args, { env, input: JSON.stringify(request), maxBuffer: 1 << 30 });
  const milliseconds = performance.now() - start;
  if (child.status !== 0 || child.stdout.includes('"warnings":')) throw new Error(`${child.stdout}${child.stderr}`);
  return milliseconds;
}

const median = (times) => times.toSorted((a, b) => a - b)[times.length >> 1];

function measure(title, env) {
  const requests = {
    write: (round) => ({ action: "memory_write", key: `new.${round}`, value: memories[round].value, source: "new" }),
    recall: (round) => ({ action: "memory_recall", query: questions[(round * 37) % questions.length].query }),
    forget: (round) => ({ action: "memory_forget", key: `new.${round}` }),
  };
  const times = { node: [], write: [], recall: [], forget: [] };
  for (let round = 0; round < ROUNDS; round++) {
    times.node.push(timed(["-e", "0"], env));
    for (const [name, request] of Object.entries(requests)) times[name].push(timed([EXECUTABLE], env, request(round)));
  }
  const node = median(times.node);
  const figures = Object.keys(requests).map(
    (name) => `${name} ${median(times[name]).toFixed(0)} ms (${(median(times[name]) / node).toFixed(1)}×)`,
  );
  console.log(`${title}: node -e 0 ${node.toFixed(0)} ms, ${figures.join(", ")}`);
}

for (const count of [10_000, 100_000]) {
  const home = join(scratch, String(count));
  const env = { COLONY_MEMORY_HOME: home, COLONY_MEMORY_MAX_FACTS_PER_HOUR: "1000000" };
  const items = Array.from({ length: count }, (_, index) => {
    const { value, source } = memories[index % memories.length];
    return { key: `k${index}`, value, source: `${source}/${Math.floor(index / 500)}` };
  });
  const seconds = timed([EXECUTABLE], env, { action: "memory_write", items }) / 1000;
  const megabytes = statSync(join(home, "facts/default/facts.db")).size / 1e6;
  console.log(`${count} facts: written in ${seconds.toFixed(1)} s, ${megabytes.toFixed(0)} MB`);
  measure("  light", env);
  if (count > 10_000) continue;
  if (model) {
    const full = { ...env, COLONY_MEMORY_MODE: "full", COLONY_MEMORY_MODEL: model };
    const filling = timed([EXECUTABLE], full, { action: "memory_enable", operation: "download" }) / 1000;
    measure(`  full (vectors made in ${filling.toFixed(0)} s)`, full);
  }
  measure("  light, with a secret", { ...env, COLONY_MEMORY_SECRET: await generateX25519Identity() });
}

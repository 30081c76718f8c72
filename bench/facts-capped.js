// Every operation on facts must answer under the cap, on stores and input of awkward shapes.
// node --import tsx bench/facts-capped.js [many] [large] [guesses] [input] [files] [distinct] [--executable PATH]
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { generateSecret } from "../src/crypto/age.ts";
import { MAX_INPUT_BYTES, MAX_REQUEST_VALUES } from "../src/limits.ts";
import { EXECUTABLE, localAgent, temporaryFolder } from "../test/support/agent.js";
import { capped, printCapped } from "./capped.js";
import { SHAPES } from "./many-lines.js";

const { values: flags, positionals: chosen } = parseArgs({
  allowPositionals: true,
  options: { executable: { type: "string", default: EXECUTABLE } },
});
const UNBOUNDED = { COLONY_MEMORY_MAX_FACTS_PER_HOUR: "10000000" };
const rows = [];

const repeated = (count, piece) => Array.from({ length: count }, (_, index) => piece(index));
const word = (number) => number.toString(36).padStart(4, "0");
const sentence = (number) =>
  `The note ${word(number % 50_000)} says that ${word(number % 7919)} is in ${number % 977}.`;
/** The dash makes the string take two bytes a character. */
const prose = (seed, count, gap = " ") => `— ${repeated(count, (at) => sentence(seed * count + at)).join(gap)}`;
const SENTENCES_IN_64_KB = 1600;

/** Gives a function that runs a request, or a command's words, and notes how it ended. */
function runner(subject, agent) {
  return async (title, work, expected) => {
    const [words, input] = Array.isArray(work) ? [work, ""] : [[], JSON.stringify(work)];
    const { outcome, cpu, peak } = await capped([process.execPath, flags.executable, ...words], agent, input, expected);
    rows.push([subject, title, outcome, `${(cpu / 1000).toFixed(1)} s`, `${peak.toFixed(0)} MB`]);
    console.error(rows.at(-1).join(", "));
  };
}

/** `textOf` takes a fact's number and its version. All facts have one source. */
async function story(subject, count, textOf) {
  const agent = localAgent({ ...UNBOUNDED, COLONY_MEMORY_SECRET: await generateSecret() });
  const [run, there, fresh] = [agent, agent.elsewhere(), localAgent()].map((one) => runner(subject, one));
  const file = join(temporaryFolder(), "facts.jsonl");
  const write = (version) => ({
    action: "memory_write",
    source: "talk",
    items: repeated(count, (at) => ({ key: `k${at}`, value: textOf(at, version), kind: at % 2 ? "lesson" : "fact" })),
  });
  await run("Write", write(0));
  await run("Sync, pushing", { action: "memory_sync" });
  await there("Sync, on a new machine", { action: "memory_sync" });
  await run("Write each anew", write(1));
  await run("Sync, pushing again", { action: "memory_sync" });
  await there("Sync, pulling", { action: "memory_sync" });
  await run("Write one", { action: "memory_write", key: "one", value: textOf(1, 2), ttl: 1 });
  await run("Promote it", { action: "memory_promote", key: "one" });
  await run("Recall all", { action: "memory_recall", query: "note", limit: count });
  await run("Recall by the longest query", { action: "memory_recall", query: prose(0, 30_000).slice(0, 1_000_000) });
  await run("Context", { action: "memory_context", query: "note" });
  await run("Context of 10 MB", { action: "memory_context", query: "note", max_bytes: 10_000_000 });
  await run("List all", { action: "memory_list", limit: count });
  await run("Curate", { action: "memory_curate" });
  await run("Status", { action: "memory_enable" });
  await run("`backup`, for `doctor` to pass", { action: "backup", documents: { "a.md": "A note." } });
  await run("`doctor`", ["doctor"]);
  await run("Export to a file", ["memory-export", file]);
  await run("Export to stdout", ["memory-export"]);
  await fresh("Import", ["memory-import", file]);
  await run("Forget one", { action: "memory_forget", key: "k0" });
  await run("Forget the source", { action: "memory_forget", source: "talk" });
  await run("Import what was forgotten", ["memory-import", file]);
  await run("Sync, erasing", { action: "memory_sync" });
  await there("Sync, erasing there", { action: "memory_sync" });
  writeFileSync(file, await generateSecret(), { mode: 0o600 });
  await run("`rekey`", ["rekey", "--new-secret-file", file]);
}

const many = () => story("100,000 facts", 100_000, (at, version) => `${at}.${version} ${prose(at + version, 4)}`);
const large = () => story("1,000 facts of 64 KB", 1000, (at, version) => prose(at + version, SENTENCES_IN_64_KB));

async function guesses() {
  const run = runner("100,000 candidates", localAgent(UNBOUNDED));
  const items = repeated(100_000, (at) => ({ value: `${at} ${prose(at, 4)}` }));
  await run("Write", { action: "memory_write", candidate: true, source: "talk", items });
  await run("List", { action: "memory_list", candidates: true });
  await run("Curate", { action: "memory_curate" });
  await run("Forget the source", { action: "memory_forget", source: "talk" });
}

async function input() {
  const file = join(temporaryFolder(), "facts.jsonl");
  const run = (...work) => runner("Input at its limit", localAgent())(...work);
  const imported = (title, text, expected) => {
    writeFileSync(file, text);
    return run(title, ["memory-import", file], expected);
  };
  const items = repeated(MAX_REQUEST_VALUES / 2 - 2, (at) => ({ value: word(at) }));
  const write = { action: "memory_write", items };
  await run("A million items, past the budget", write, ["BUDGET_EXCEEDED"]);
  const raised = runner("Input at its limit", localAgent(UNBOUNDED));
  await raised("The same, with the budget raised", write, ["INPUT_TOO_LARGE"]);
  await raised("230,000 items", { ...write, items: items.slice(0, 230_000) });
  await run("One value of 64 MB", { action: "memory_write", value: prose(0, 1_600_000) }, ["BUDGET_EXCEEDED"]);
  const lines = repeated(MAX_INPUT_BYTES / 256, (at) => JSON.stringify({ key: `k${at}`, value: prose(at, 5) }));
  await imported("Import 524,288 lines", lines.map((line) => line.padEnd(253)).join("\n"));
  await imported("The same as one JSON list", `[${lines}]`, ["INVALID_JSON"]);
  await imported("The same inside one object", `{"facts":[${lines}]}`, ["INVALID_ARGS", "INPUT_TOO_LARGE"]);
  await imported("Import blank lines", "\n".repeat(MAX_INPUT_BYTES), ["EMPTY_INPUT"]);
}

async function files() {
  const shapes = {
    "63 MB in 1,000 files": () => repeated(1000, (at) => prose(at, 1600, "\n")),
    "63 MB in one file": () => [prose(0, 1_600_000, "\n")],
    "63 MB on one line": () => [prose(0, 1_600_000)],
    "63 MB on one line, ASCII": () => [prose(0, 1_600_000).replace("—", "-")],
  };
  for (const [subject, textsOf] of Object.entries(shapes)) await recallOver(subject, textsOf());
}

/** Each word needs a keyed hash. */
const distinct = () =>
  recallOver("63 MB on one line, of millions of words", Object.values(SHAPES["63 MB on one line"](0)));

async function recallOver(subject, texts) {
  const [run, folder] = [runner(subject, localAgent()), temporaryFolder()];
  for (const [title, beginning] of [
    ["Recall over files", ""],
    ["The same, once each file has changed", "New. "],
  ]) {
    for (const [at, text] of texts.entries()) writeFileSync(join(folder, `${at}.md`), beginning + text);
    await run("`backup`", ["backup", "--from", folder]);
    await run(title, ["memory-recall", "--files", "note 00zz"]);
  }
  const anchor = { path: join(folder, "0.md"), text: "New." };
  await run("Write a fact anchored there", ["memory-write", "Anchored.", "--anchor", JSON.stringify(anchor)]);
}

for (const part of [many, large, guesses, input, files, distinct]) {
  if (chosen.length === 0 || chosen.includes(part.name)) await part();
}
printCapped(["With", "Work", "Answer", "Processor time", "Peak memory"], rows);

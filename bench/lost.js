// Plants losses and decoys among a real history's edits, and counts what `lost` makes of them.
// Usage: node --import tsx bench/lost.js HISTORY.jsonl.gz [SEED]
import fc from "fast-check";
import { Losses } from "../src/history/losses.ts";
import { stepsThrough } from "../test/support/history.js";
import { readVersions } from "./support.js";

const [LOSSES, DECOYS] = [50, 150];
const versions = readVersions(process.argv[2]);
const dice = fc.sample(fc.noBias(fc.nat()), { seed: Number(process.argv[3] ?? 1), numRuns: 100_000 });
const roll = (sides) => dice.pop() % sides;
const flat = (text) => text.replace(/\s+/g, " ").trim();

// Each plant takes a paragraph from its own file, which the real history leaves alone, so that the truth is known.
const [first, last] = [versions[0], versions.at(-1)];
const everything = Object.values(last).map(flat).join("\n");
const sentencesIn = (paragraph) => paragraph.split(/(?<=[.!?]) /);
const standsOnce = (text) => everything.indexOf(flat(text)) === everything.lastIndexOf(flat(text));
const isProse = (line) => /^[A-Z].{80,}[.:]$/.test(line) && !line.includes("](") && sentencesIn(line).every(standsOnce);
const quiet = Object.keys(first).filter((name) => versions.every((version) => version[name] === first[name]));
const spare = quiet.filter((name) => first[name].split("\n").some(isProse));
const take = () => spare.splice(roll(spare.length), 1)[0];

const wrapped = (text) => text.replace(/(.{30,60}) /g, "$1\n");
const FILLERS = ["really", "simply", "perhaps", "then", "quite", "also"];
/** Replaces, drops or adds to every fifth word. */
const reworded = (text) =>
  text
    .split(" ")
    .flatMap((word, at) => (at % 5 === 2 ? [[FILLERS[roll(6)]], [], [FILLERS[roll(6)], word]][roll(3)] : word))
    .join(" ");

/** Each says what stays in the paragraph's place, what goes to another file, and what is lost. */
const longest = (paragraph) => sentencesIn(paragraph).toSorted((a, b) => b.length - a.length)[0];
const LOSS_KINDS = {
  "paragraph removed": (text) => ({ stays: "", lost: text }),
  "sentence removed": (text) => ({ stays: text.replace(longest(text), ""), lost: longest(text) }),
  "sentence removed, rest re-wrapped": (text) => ({
    stays: wrapped(text.replace(longest(text), "")),
    lost: longest(text),
  }),
  "paragraph overwritten": (text) => ({ stays: "This is no longer needed, and it was taken out.", lost: text }),
};
const DECOY_KINDS = {
  moved: (text) => ({ stays: "", moves: text }),
  "moved a few snapshots later": (text) => ({ stays: "", moves: text, delay: 3 }),
  "re-wrapped": (text) => ({ stays: wrapped(text) }),
  reworded: (text) => ({ stays: reworded(text) }),
  "reworded and re-wrapped": (text) => ({ stays: wrapped(reworded(text)) }),
  "reworded and moved": (text) => ({ stays: "", moves: reworded(text) }),
};

function plant(kinds, number) {
  const [kind, change] = Object.entries(kinds)[number % Object.keys(kinds).length];
  const name = take();
  const paragraphs = first[name].split("\n").filter(isProse);
  const paragraph = paragraphs[roll(paragraphs.length)];
  return { kind, name, paragraph, at: 1 + roll(versions.length - 5), ...change(paragraph) };
}
const plants = [
  ...Array.from({ length: LOSSES }, (_, number) => plant(LOSS_KINDS, number)),
  ...Array.from({ length: DECOYS }, (_, number) => plant(DECOY_KINDS, number)),
];

function* plantedVersions() {
  for (const [index, version] of versions.entries()) {
    const documents = new Map(Object.entries(version));
    for (const [number, { name, paragraph, at, stays, moves, delay = 0 }] of plants.entries()) {
      if (index >= at)
        documents.set(
          name,
          first[name].replace(paragraph, () => stays),
        );
      const other = spare[number % spare.length];
      if (moves && index >= at + delay) documents.set(other, `${documents.get(other)}\n${moves}\n`);
    }
    yield Object.fromEntries(documents);
  }
}

const losses = new Losses();
let newest;
for await (const step of stepsThrough(plantedVersions())) {
  losses.add(step);
  newest = step.documents;
}
const entries = losses
  .against(newest, { limit: Infinity, warn: console.warn })
  .losses.map((loss) => ({ ...loss, text: String(loss.text) }));
const reports = ({ name, at, lost }, entry) =>
  entry.name === name && entry.removed_in === at && flat(entry.text).includes(flat(lost).slice(0, 30));
const planted = plants.filter(({ lost }) => lost);
const missed = planted.filter((loss) => !entries.some((entry) => reports(loss, entry)));
const plantOf = (entry) => plants.find(({ name }) => name === entry.name);
const decoys = entries.filter((entry) => plantOf(entry) && !plantOf(entry).lost);
const real = entries.filter((entry) => !plantOf(entry));

console.log(
  `Found ${planted.length - missed.length} of ${planted.length} planted losses, in ${entries.length} entries.`,
);
console.log(`${decoys.length} entries are among the ${DECOYS} decoys, and ${real.length} are from the real edits.`);
const show = (kind, name, text) => console.log(`  ${kind}, ${name}: ${JSON.stringify(text.slice(0, 160))}`);
for (const { kind, name, lost } of missed) show(`missed (${kind})`, name, lost);
for (const entry of decoys) show(`decoy (${plantOf(entry).kind})`, entry.name, entry.text);
for (const { name, text, removed_in } of real) show(`real, version ${removed_in}`, name, text);

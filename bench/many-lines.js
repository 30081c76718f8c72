// Every operation must answer, in memory that follows bytes: each that meets a document, on memories of awkward shapes.
import { createHash } from "node:crypto";
import { appendFileSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { generateSecret } from "../src/crypto/age.ts";
import { MAX_DOCUMENTS, MB } from "../src/limits.ts";
import { localAgent, temporaryFolder } from "../test/support/agent.js";
import { capped, printCapped } from "./capped.js";

const SIZE = 10 * MB;

const repeated = (count, piece) => Array.from({ length: count }, (_, index) => piece(index));
const word = (number) => number.toString(36).padStart(4, "0");
/** Every thousandth differs in each version. */
const words = (version, end) =>
  repeated(SIZE / 5, (at) => word(at % 1000 === 999 ? at + version * SIZE : at) + end).join("");
const sentence = (number) => `The note ${word(number)} says that ${word(number * 7919)} is kept in ${number % 977}.\n`;
const sentences = (first, count) => repeated(count, (line) => sentence(first + line)).join("");
const notes = (count, textOf, ending = "md") =>
  Object.fromEntries(repeated(count, (at) => [at === 0 ? "big.md" : `notes/${at % 100}/${at}.${ending}`, textOf(at)]));
/** About 63 MB in 1,000 parts. The dash makes a string of any of them take two bytes a character. */
const part = (at, mark) => `— ${mark}\n${sentences(at * 1400, 1400)}`;
const inOneFile = (markOf) => repeated(1000, (at) => part(at, markOf(at))).join("");

/** The files of each shape, in version 0, 1 or 2. */
export const SHAPES = {
  "One-letter lines": (version) => ({ "big.md": `${"a\n".repeat(999)}${"bcd"[version]}\n`.repeat(SIZE / 2000) }),
  "Lines that all differ": (version) => ({ "big.md": words(version, "\n") }),
  "Blank lines": (version) => ({ "big.md": `${"\n".repeat(1998)}${"bcd"[version]}\n`.repeat(SIZE / 2000) }),
  "One line": (version) => ({ "big.md": `${words(version, " ")}\n` }),
  "20,000 files": (version) =>
    notes(MAX_DOCUMENTS, (at) => repeated(9, (line) => sentence(at * 20 + line + (line === 8 ? version : 0))).join("")),
  "63 MB, one file of 1,000 changes": (version) => notes(1000, (at) => part(at, at || version)),
  "63 MB, every file changes": (version) => notes(1000, (at) => part(at, version)),
  "62 MB in 20,000 files, each changed at both ends": (version) =>
    notes(MAX_DOCUMENTS, (at) => `— ${version}\n${sentences(at * 80, 68)}${sentence(at * 80 + 70 + version)}`),
  "63 MB, all replaced": (version) => notes(1000, (at) => part(at + 1000 * version, version).slice(0, 63_000), "py"),
  "63 MB in one file": (version) => ({ "big.md": inOneFile((at) => at || version) }),
  "The same, changed all through": (version) => ({ "big.md": inOneFile(() => version) }),
  "The same, with CRLF": (version) => ({ "big.md": inOneFile(() => version).replaceAll(".\n", "\r\n") }),
  "63 MB on one line": (version) => ({ "big.md": inOneFile((at) => at || version).replaceAll("\n", " ") }),
  "63 MB of one-letter lines": (version) => ({ "big.md": `${"a\n".repeat(999)}${"bcd"[version]}\n`.repeat(33_000) }),
  "47 MB of binary data": (version) => ({
    "big.md": createHash("shake256", { outputLength: 47 * MB })
      .update(String(version))
      .digest(),
  }),
};

function write(folder, files) {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
}

/** Two machines' story. `run` takes a command's words, and returns its result. */
export async function story(filesOf, run) {
  const agent = localAgent({ COLONY_MEMORY_SECRET: await generateSecret() });
  const [other, here, there, out] = [agent.elsewhere(), ...repeated(3, temporaryFolder)];
  const mine = (name, ...words) => run(name, agent, [name.split(/[ ,]/)[0], ...words]);
  write(here, filesOf(0));
  await mine("init", "--yes", "--add", here, "--label", "default", "--no-timer", "--no-hooks");
  await run("sync, on a new machine", other, ["sync", "--dir", there]);
  write(here, filesOf(1));
  const edited = (await mine("backup", "--from", here))?.snapshot_id ?? "latest";
  await mine("sync, after a backup");
  const theirs = filesOf(2);
  write(there, { ...theirs, "big.md": Buffer.concat([Buffer.from("from there\n"), Buffer.from(theirs["big.md"])]) });
  await run("sync, merging", other, ["sync", "--dir", there]);
  await mine("sync, pulling");
  appendFileSync(join(here, "big.md"), "the last line\n");
  await mine("diff --from", "--from", here);
  await mine("sync, pushing");
  await mine("diff", "--snapshot-id", edited);
  await mine("log");
  await mine("search --history", "a 00zz", "--history");
  await mine("blame", "big.md");
  await mine("blame --match", "big.md", "--match", "there");
  await mine("lost");
  await mine("view", "--out", join(out, "page.html"));
  await mine("memory-recall --files", "a 00zz", "--files");
  await mine("revert", edited);
  await mine("cat", "big.md");
  await mine("restore", "--to", join(out, "restored"));
  await mine("to-progenly-export");
  await mine("verify");
  await mine("doctor");
  await mine("copy", "--to-vault", join(out, "copy"));
  await mine("purge", "--text", "the last line");

  rmSync(join(here, "notes"), { recursive: true, force: true });
  write(here, { "big.md": "Nothing is left.\n" });
  await mine("sync, of a wipe", "--accept-loss");
  await mine("search --history, after it", "a 00zz", "--history");
  await mine("lost, after it");
  await mine("view, after it", "--out", join(out, "page.html"));
  await mine("revert, of the wipe", "latest");
  await mine("prune", "--keep", "1");
}

export async function manyLines({ command }) {
  const rows = new Map();
  for (const filesOf of Object.values(SHAPES)) {
    await story(filesOf, async (name, agent, words) => {
      const { outcome, cpu, peak, stdout } = await capped([...command, ...words], agent);
      rows.set(name, [...(rows.get(name) ?? []), `${outcome}, ${(cpu / 1000).toFixed(1)} s, ${peak.toFixed(0)} MB`]);
      return stdout.startsWith("{") ? JSON.parse(stdout) : undefined;
    });
  }
  printCapped(
    ["Processor time and peak memory", ...Object.keys(SHAPES)],
    [...rows].map(([name, cells]) => [`\`${name}\``, ...cells]),
  );
}

// Memory must follow bytes, not lines: every operation that meets a document, on files of millions of lines.
import { appendFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { generateSecret } from "../src/crypto/age.ts";
import { MB } from "../src/limits.ts";
import { localAgent, temporaryFolder } from "../test/support/agent.js";
import { folderOf } from "../test/support/folders.js";
import { capped, printCapped } from "./capped.js";

const SIZE = 10 * MB;

/** Each kind of file, in a version that differs all through from the next. */
const KINDS = {
  "One-letter lines": (version) => `${"a\n".repeat(999)}${"bcd"[version]}\n`.repeat(SIZE / 2000),
  "Lines that all differ": (version) =>
    Array.from({ length: SIZE / 5 }, (_, line) => {
      const number = line % 1000 === 999 ? line + version * SIZE : line;
      return `${number.toString(36).padStart(4, "0")}\n`;
    }).join(""),
};

/** One machine's story. `run` takes a command's words, and returns its result. */
async function story(textOf, run) {
  const secret = { COLONY_MEMORY_SECRET: await generateSecret() };
  const [agent, here, there] = [localAgent(secret), folderOf({ "big.md": textOf(0) }), temporaryFolder()];
  const [other, out] = [agent.elsewhere(), temporaryFolder()];
  const mine = (name, ...words) => run(name, agent, [name.split(/[ ,]/)[0], ...words]);
  await mine("init", "--yes", "--add", here, "--label", "default", "--no-timer", "--no-hooks");
  await run("sync, on a new machine", other, ["sync", "--dir", there]);
  writeFileSync(join(here, "big.md"), textOf(1));
  const edited = await mine("backup", "--from", here);
  await mine("sync, after a backup");
  writeFileSync(join(there, "big.md"), `from there\n${textOf(2)}`);
  await run("sync, merging", other, ["sync", "--dir", there]);
  await mine("sync, pulling");
  appendFileSync(join(here, "big.md"), "the last line\n");
  await mine("diff --from", "--from", here);
  await mine("sync, pushing");
  await mine("diff", "--snapshot-id", edited?.snapshot_id ?? "latest");
  await mine("log");
  await mine("search --history", "a 00zz", "--history");
  await mine("blame", "big.md");
  await mine("blame --match", "big.md", "--match", "there");
  await mine("lost");
  await mine("view", "--out", join(out, "page.html"));
  await mine("memory-recall --files", "a 00zz", "--files");
  await mine("revert", edited?.snapshot_id ?? "latest");
  await mine("cat", "big.md");
  await mine("restore", "--to", join(out, "restored"));
  await mine("to-progenly-export");
  await mine("verify");
  await mine("doctor");
  await mine("copy", "--to-vault", join(out, "copy"));
  await mine("purge", "--text", "the last line");
  await mine("prune", "--keep", "1");
}

export async function manyLines({ command }) {
  const rows = new Map();
  for (const textOf of Object.values(KINDS)) {
    await story(textOf, async (name, agent, words) => {
      const { outcome, ms, peak, stdout } = await capped([...command, ...words], agent);
      rows.set(name, [...(rows.get(name) ?? []), `${outcome}, ${(ms / 1000).toFixed(1)} s, ${peak.toFixed(0)} MB`]);
      return stdout.startsWith("{") ? JSON.parse(stdout) : undefined;
    });
  }
  printCapped(
    ["A file of 10 MB", ...Object.keys(KINDS)],
    [...rows].map(([name, cells]) => [`\`${name}\``, ...cells]),
  );
}

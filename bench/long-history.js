// What a history costs: in space beside git, and in the time of the next save.
import { cpSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { createClient } from "colony-memory";
import { filesUnder, noise, temporaryFolder } from "../test/support/agent.js";
import { folderOf } from "../test/support/folders.js";
import { mediansInTurns } from "./measure.js";
import { git, ours, restic } from "./programs.js";
import { against, megabytes, milliseconds, printTable } from "./support.js";
import { workspace } from "./workspace.js";

const SPACE_TARGET_MB = 1.04;

const bytesIn = (folder, kind = /./) =>
  filesUnder(folder).reduce((total, path) => total + (kind.test(path) ? statSync(path).size : 0), 0);

/** From a folder, so that each file's mode and time are recorded too. */
export async function space({ command, versions }) {
  const [folder, our, their, restics] = [temporaryFolder(), await ours(command), await git(), await restic()];
  for (const [at, documents] of versions.entries()) {
    const before = versions[at - 1] ?? {};
    for (const name of Object.keys(before)) if (!(name in documents)) rmSync(join(folder, name));
    folderOf(Object.fromEntries(Object.entries(documents).filter(([name, text]) => text !== before[name])), folder);
    await Promise.all([our.save(folder), their.save(folder), restics.save(folder)]);
  }
  await their.compact();
  const [bytes, packed, pack] = [
    bytesIn(our.store),
    bytesIn(their.store, /\.(pack|idx)$/),
    bytesIn(their.store, /\.pack$/),
  ];
  printTable(
    ["Versions", "Ours, MB", "git after `gc --aggressive`: pack and index", "Its pack alone", "Ours / git", "restic"],
    [
      [
        versions.length,
        against(bytes / 1e6, SPACE_TARGET_MB, 3),
        megabytes(packed),
        megabytes(pack),
        against(bytes / packed, 1),
        megabytes(bytesIn(restics.store)),
      ],
    ],
  );
}

export async function history({ command, versions, notebook, rounds }) {
  // Filled in this process, for speed; the executable is what is timed.
  const vault = join(temporaryFolder(), "vault");
  const filler = createClient({ vault, home: temporaryFolder() });
  const counts = [versions.length, 10 * versions.length];
  const works = [];
  for (let count = 1; count <= counts[1]; count++) {
    const documents = versions[count - 1] ?? { ...notebook, "today.md": noise(200, count) };
    await filler.backup({ documents });
    if (!counts.includes(count)) continue;
    const [program, { folder, edit }] = await Promise.all([ours(command), workspace(documents)]);
    cpSync(vault, program.store, { recursive: true });
    works.push(() => {
      edit();
      return program.save(folder);
    });
  }
  // The first saves fill the cache.
  await mediansInTurns(2, works);
  const figures = await mediansInTurns(rounds, works);
  const row = ({ ms, cpu, peak }, at) => [counts[at], milliseconds(ms), milliseconds(cpu), peak.toFixed(0)];
  printTable(
    ["A small edit, after this many snapshots", "Time", "Processor time", "Peak memory, MB"],
    figures.map(row),
  );
  console.log(`Ten times the history, times as long: ${(figures[1].ms / figures[0].ms).toFixed(2)}\n`);
}

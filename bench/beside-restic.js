// A folder into a store on the same disk and back, at one and at ten times the notebook, beside restic and git.
import { rmSync } from "node:fs";
import { generateSecret } from "../src/crypto/age.ts";
import { temporaryFolder } from "../test/support/agent.js";
import { mediansInTurns } from "./measure.js";
import { git, ours, restic } from "./programs.js";
import { against, milliseconds, printTable } from "./support.js";
import { copiesOf, workspace } from "./workspace.js";

const PEAK_TARGET_MB = 150;

/** `prepare` sets one program up on one workspace, and returns the work of a round. */
async function compare({ command, notebook, rounds, alone }, title, prepare, growthTarget) {
  const COLONY_MEMORY_SECRET = await generateSecret();
  const programs = [
    () => ours(command),
    ...(alone ? [] : [() => ours(command, { COLONY_MEMORY_SECRET }), restic, git]),
  ];
  const workspaces = await Promise.all([1, 10].map((count) => workspace(copiesOf(notebook, count))));
  const works = [];
  for (const memory of workspaces) for (const open of programs) works.push(await prepare(open, memory));
  const figures = await mediansInTurns(rounds, works);

  const rows = workspaces.map(({ size }, at) => {
    const [our, ...others] = figures.slice(at * programs.length, (at + 1) * programs.length);
    const cells = others.map(({ ms, cpu, peak }) => `${milliseconds(ms)} (${cpu.toFixed(0)}), ${peak.toFixed(0)} MB`);
    const ratio = alone ? [] : [against(our.ms / others[1].ms, 1)];
    return [
      size,
      milliseconds(our.ms),
      milliseconds(our.cpu),
      against(our.peak, PEAK_TARGET_MB, 0),
      ...cells,
      ...ratio,
    ];
  });
  const others = alone ? [] : ["With a secret", "restic", "git", "Ours / restic"];
  printTable([title, "Ours", "Processor time", "Peak memory, MB", ...others], rows);
  if (!alone) console.log("In brackets: processor time.");
  const growth = figures[programs.length].ms / figures[0].ms;
  console.log(
    `Ten times the size, times as long: ${growthTarget ? against(growth, growthTarget) : growth.toFixed(2)}\n`,
  );
}

export const firstBackup = (setting) =>
  compare(
    setting,
    "First backup",
    (open, { folder }) =>
      async () =>
        (await open()).save(folder),
  );

export function smallEdit(setting) {
  const prepare = async (open, { folder, edit }) => {
    const program = await open();
    const work = () => {
      edit();
      return program.save(folder);
    };
    await program.save(folder);
    await work();
    return work;
  };
  return compare(setting, "A small edit", prepare, 2);
}

export function restore(setting) {
  return compare(setting, "Restore on a new machine", async (open, { folder, assertCopiedTo }) => {
    const program = await open();
    await program.save(folder);
    return async () => {
      const to = temporaryFolder();
      const result = await program.restore(to);
      assertCopiedTo(to);
      rmSync(to, { recursive: true });
      return result;
    };
  });
}

// What a sync costs beside a backup: node --import tsx bench/sync.js til-history.jsonl.gz [ROUNDS]
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { generateSecret } from "../src/crypto/age.ts";
import { EXECUTABLE, temporaryFolder } from "../test/support/agent.js";
import { folderOf } from "../test/support/folders.js";
import { measure, mediansInTurns } from "./measure.js";
import { against, machineLine, milliseconds, onColony, printTable, readVersions } from "./support.js";
import { copiesOf } from "./workspace.js";

const DELAY_MS = 80;
const notebook = readVersions(process.argv[2]).at(-1);
const rounds = Number(process.argv[3] ?? 9);

async function timesFor(documents, env) {
  const { colony, agent: here } = await onColony(env, { quota: 100 * 2 ** 20 });
  const there = here.elsewhere();
  const [ours, theirs, backedUp] = [folderOf(documents), temporaryFolder(), folderOf(documents)];
  const run = async (agent, ...args) => {
    // Past the tick in which a file could change again unseen.
    await sleep(50);
    const [requests, writes] = [colony.log.length, colony.writes.length];
    const figures = await measure([process.execPath, EXECUTABLE, ...args], agent);
    return { ...figures, requests: colony.log.length - requests, writes: colony.writes.length - writes };
  };
  let count = 0;
  const edit = (folder) => appendFileSync(join(folder, Object.keys(documents)[0]), `- Note ${++count}.\n`);
  const sync = (agent, folder) => run(agent, "sync", folder);
  const backup = (agent) => edit(backedUp) ?? run(agent, "backup", backedUp, "--label", "backed-up");
  const push = (agent, folder) => edit(folder) ?? sync(agent, folder);
  await sync(here, ours);
  await sync(there, theirs);
  await backup(here);
  colony.delay = DELAY_MS;
  const figures = await mediansInTurns(rounds, [
    () => backup(here),
    () => push(here, ours),
    () => sync(here, ours),
    () => sync(there, theirs),
    () => backup(there).then(() => backup(here)),
    () => push(there, theirs).then(() => push(here, ours)),
  ]);
  await colony.stop();
  const [alone, pushed, unchanged, pulled, afterAnother, merged] = figures;
  return { alone, pushed, unchanged, pulled, afterAnother, merged };
}

const row = (title, { ms, cpu, requests, writes }, ratio = "") => [
  title,
  milliseconds(ms),
  milliseconds(cpu),
  requests,
  writes,
  ratio,
];

console.log(`${machineLine()}; ${DELAY_MS} ms a request; medians of ${rounds}\n`);
const plain = await timesFor(copiesOf(notebook, 1));
const encrypted = await timesFor(copiesOf(notebook, 1), { COLONY_MEMORY_SECRET: await generateSecret() });
for (const [title, times] of Object.entries({ Plain: plain, "With a secret": encrypted })) {
  printTable(
    [title, "Time", "Processor", "Requests", "Writes", "Against the backup"],
    [
      row("Sync, nothing changed", times.unchanged),
      row("Backup of an edit", times.alone),
      row("Sync, a change here", times.pushed, against(times.pushed.ms / times.alone.ms, 1.1)),
      row("Backup after another machine's", times.afterAnother),
      row("Sync, a change there", times.pulled, against(times.pulled.ms / times.afterAnother.ms, 1.1)),
      row("Sync, changes on both sides", times.merged, against(times.merged.ms / times.afterAnother.ms, 1.5)),
    ],
  );
}
const large = await timesFor(copiesOf(notebook, 10));
const scaled = (title, key) => row(title, large[key], against(large[key].ms / plain[key].ms, 10));
printTable(
  ["Ten times the files", "Time", "Processor", "Requests", "Writes", "Against the notebook"],
  [
    scaled("Nothing changed", "unchanged"),
    scaled("A change here", "pushed"),
    scaled("A change there", "pulled"),
    scaled("Changes on both sides", "merged"),
  ],
);

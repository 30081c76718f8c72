// What the hooks cost an agent. Usage: node --import tsx bench/hook.js HISTORY [ROUNDS]
import assert from "node:assert/strict";
import { appendFileSync } from "node:fs";
import { protectedOnColony } from "../test/support/home.js";
import { bareNode, measure, mediansInTurns } from "./measure.js";
import { against, machineLine, milliseconds, printTable, readVersions } from "./support.js";

const TARGET = 1.6;
const [history, rounds = 21] = process.argv.slice(2);
const notes = Object.entries(readVersions(history).at(-1)).map(([name, text]) => [`.claude/rules/${name}`, text]);
const endings = [];
const { user, colony } = await protectedOnColony({ after: (end) => endings.push(end) }, Object.fromEntries(notes));

/** As the host runs it. The save that follows is waited for, and so does not slow the next measurement. */
async function hook(event) {
  const [requests, writes] = [colony.log.length, colony.writes.length];
  const figures = await measure(["/bin/sh", "-c", user.hookLine(event)], user, '{"session_id":"bench"}');
  const start = performance.now();
  await user.settled();
  const after = performance.now() - start;
  return { ...figures, after, requests: colony.log.length - requests, writes: colony.writes.length - writes };
}

let line;
const [bare, ...hooks] = await mediansInTurns(Number(rounds), [
  () => bareNode(user),
  () => hook("Stop"),
  (round) => {
    line = `- Note ${round}\n`;
    appendFileSync(user.path(notes[0][0]), line);
    return hook("Stop");
  },
  () => hook("SessionStart"),
]);
assert.ok(Object.values(await user.restore()).some((text) => text.endsWith(line)));
await Promise.all(endings.map((end) => end()));

console.log(`${machineLine()}\n${notes.length} files; \`node -e 0\` takes ${milliseconds(bare.ms)}.\n`);
printTable(
  ["Hook", "Returns in", "Times `node -e 0`", "Requests", "Writes", "Saved after"],
  ["A turn ends, no change", "A turn ends, one file changed", "A session starts, no change"].map((name, index) => {
    const { ms, requests, writes, after } = hooks[index];
    const ratio = index < 2 ? against(ms / bare.ms, TARGET) : (ms / bare.ms).toFixed(2);
    return [name, milliseconds(ms), ratio, requests, writes, writes > 0 ? milliseconds(after) : ""];
  }),
);

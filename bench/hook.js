// What the hooks that `init` installs cost an agent, with the notebook as Claude Code's memory.
import assert from "node:assert/strict";
import { appendFileSync } from "node:fs";
import { protectedOnColony } from "../test/support/home.js";
import { bareNode, measure, mediansInTurns } from "./measure.js";
import { against, milliseconds, printTable } from "./support.js";

const TARGET = 1.6;
const CASES = ["A turn ends, no change", "A turn ends, one file changed", "A session starts, no change"];

export async function hook({ command, notebook, rounds }) {
  const notes = Object.entries(notebook).map(([name, text]) => [`.claude/rules/${name}`, text]);
  const endings = [];
  const { user, colony } = await protectedOnColony({ after: (end) => endings.push(end) }, Object.fromEntries(notes));
  // Points the hooks at the executable that is measured.
  await measure([...command, "init", "--yes"], user);

  /** As the host runs it. The save that follows is waited for, and so does not slow the next measurement. */
  async function call(event) {
    const [requests, writes] = [colony.log.length, colony.writes.length];
    const figures = await measure(["/bin/sh", "-c", user.hookLine(event)], user, '{"session_id":"benchmark"}');
    const start = performance.now();
    await user.settled();
    const after = performance.now() - start;
    return { ...figures, after, requests: colony.log.length - requests, writes: colony.writes.length - writes };
  }

  const [bare, ...hooks] = await mediansInTurns(rounds, [
    () => bareNode(user),
    () => call("Stop"),
    (round) => {
      appendFileSync(user.path(notes[0][0]), `- Note ${round}\n`);
      return call("Stop");
    },
    () => call("SessionStart"),
  ]);
  assert.ok(Object.values(await user.restore()).some((text) => text.endsWith(`- Note ${rounds - 1}\n`)));
  await Promise.all(endings.map((end) => end()));

  printTable(
    ["Hook", "Returns in", "Processor time", "Over `node -e 0`", "Requests", "Writes", "Saved after"],
    [
      ["`node -e 0`", milliseconds(bare.ms), milliseconds(bare.cpu), "", "", "", ""],
      ...hooks.map(({ ms, cpu, requests, writes, after }, index) => {
        const ratio = index < 2 ? against(ms / bare.ms, TARGET) : (ms / bare.ms).toFixed(2);
        return [
          CASES[index],
          milliseconds(ms),
          milliseconds(cpu),
          ratio,
          requests,
          writes,
          writes ? milliseconds(after) : "",
        ];
      }),
    ],
  );
}

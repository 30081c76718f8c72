import assert from "node:assert/strict";
import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { temporaryFolder } from "./agent.js";
import { contentOf, folderOf } from "./folders.js";

const START = { "log.md": "# Log\n", "MEMORY.md": "first\n§\nsecond", "state.json": "{}\n", "events.jsonl": "" };

/** Two agents change the same files each round, and sync one after the other or both at once. */
export async function takeTurns(agents, rounds) {
  const dirs = [folderOf(START), temporaryFolder()];
  const sync = async (side) => {
    const { code, stderr } = await agents[side].command(["sync", dirs[side]]);
    assert.equal(code, 0, stderr);
  };
  const inTurn = (first) => sync(first).then(() => sync(1 - first));
  await inTurn(0);
  const marks = [];
  for (let round = 0; round < rounds; round++) {
    for (const [side, dir] of dirs.entries()) {
      const mark = `<${round}-${side}>`;
      marks.push(mark);
      appendFileSync(join(dir, "log.md"), `\n- ${mark}\n`);
      appendFileSync(join(dir, "MEMORY.md"), `\n§\n${mark}`);
      appendFileSync(join(dir, "events.jsonl"), `"${mark}"\n`);
      const state = { ...JSON.parse(readFileSync(join(dir, "state.json"))), [mark]: round };
      folderOf({ "state.json": `${JSON.stringify(state, null, 2)}\n` }, dir);
    }
    await (round % 2 === 0 ? Promise.all([sync(0), sync(1)]) : inTurn((round >> 1) % 2));
  }
  await inTurn(0);
  await sync(0);
  const files = contentOf(dirs[0]);
  assert.deepEqual(contentOf(dirs[1]), files);
  assert.equal(Object.keys(JSON.parse(files["state.json"])).length, marks.length);
  for (const name of Object.keys(START))
    assert.deepEqual(files[name].match(/<\d+-\d>/g).sort(), marks.toSorted(), name);
}

// Kept bytecode may make a run quicker, and must never decide its result.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { ROOT, temporaryFolder } from "./support/agent.js";
import { folderOf } from "./support/folders.js";

const chunkOf = (word) =>
  `\nmodule.exports = function say() { console.log("${word}", new Error().stack.split("\\n")[1]); };`;

/** An installed package with one chunk. */
function installed() {
  const root = folderOf({
    "dist/bundle/one.cjs": chunkOf("old"),
    "run.cjs": 'require("./bin/load.js")("./one.cjs")();',
  });
  cpSync(join(ROOT, "bin"), join(root, "bin"), { recursive: true });
  return { root, chunk: join(root, "dist/bundle/one.cjs"), kept: join(root, "dist/bundle/one.cjs.v8") };
}

function run(root, flags = []) {
  const { status, stdout, stderr } = spawnSync(process.execPath, [...flags, join(root, "run.cjs")], { env: {} });
  assert.deepEqual([status, String(stderr)], [0, ""]);
  return String(stdout);
}

test("it is made once, and names the same places in a stack", () => {
  const { root, kept } = installed();
  const first = run(root);
  const made = statSync(kept).ctimeMs;
  assert.deepEqual([run(root), run(root, ["--max-old-space-size=400"]), statSync(kept).ctimeMs], [first, first, made]);
});

test("damaged, it is not used, and is made anew", () => {
  const { root, kept } = installed();
  const first = run(root);
  const sound = readFileSync(kept);
  const reworded = Buffer.from(sound.toString("latin1").replace("old", "bad"), "latin1");
  assert.notDeepEqual(reworded, sound);
  for (const damaged of [reworded, sound.subarray(0, 100), sound.subarray(0, 8), Buffer.alloc(sound.length)]) {
    writeFileSync(kept, damaged);
    assert.equal(run(root), first);
    assert.notDeepEqual(readFileSync(kept), damaged);
  }
});

test("it is not used for another source of the same length, or in a copy of the package", () => {
  const { root, chunk } = installed();
  run(root);
  writeFileSync(chunk, chunkOf("new"));
  assert.match(run(root), /^new /);
  const copy = temporaryFolder();
  cpSync(root, copy, { recursive: true });
  assert.ok(run(copy).includes(copy));
});

test("nobody else may write to it, whatever the umask", (t) => {
  const { root, kept } = installed();
  const umask = process.umask(0);
  t.after(() => process.umask(umask));
  run(root);
  assert.equal(statSync(kept).mode & 0o022, 0);
});

test("where it cannot be kept, the run is as good", () => {
  const { root, kept } = installed();
  mkdirSync(kept);
  assert.match(run(root), /^old /);
});

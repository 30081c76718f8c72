import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { copyFileSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fixture, ROOT } from "../support/agent.js";
import { folderOf } from "../support/folders.js";
import { PARTS } from "./observe.js";

for (const [part, released] of Object.entries(fixture("surface-0.2.0/surface.json"))) {
  test(`nothing that 0.2.0 offered is lost: ${part}`, async () => {
    const now = new Set(await PARTS[part](ROOT));
    const lost = released.filter((line) => !now.has(line));
    assert.deepEqual(lost, []);
  });
}

test("a program written against the types of 0.2.0 still compiles", () => {
  const project = folderOf({ "package.json": '{"type":"module"}' });
  copyFileSync(join(ROOT, "fixtures/surface-0.2.0/program.ts"), join(project, "program.ts"));
  mkdirSync(join(project, "node_modules"));
  symlinkSync(ROOT, join(project, "node_modules/colony-memory"));
  symlinkSync(join(ROOT, "node_modules/@types"), join(project, "node_modules/@types"));
  execFileSync("npm", ["run", "--silent", "build:types"], { cwd: ROOT });
  const flags = ["--strict", "--noEmit", "--module", "nodenext", "--target", "es2022", "--types", "node"];
  const { status, stdout } = spawnSync(join(ROOT, "node_modules/.bin/tsc"), [...flags, "program.ts"], { cwd: project });
  assert.equal(status, 0, String(stdout));
});

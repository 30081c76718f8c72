import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Agent, ROOT } from "./support/agent.js";

// A library that works from the source may not survive bundling, and most chunks load only on a rare path.
test("every chunk of the bundle loads", () => {
  const executables = [...readdirSync(join(ROOT, "src/front/entries")), "turn-end.ts"].map((name) =>
    name.replace(/\.ts$/, ".cjs"),
  );
  const chunks = readdirSync(join(ROOT, "dist/bundle")).filter((name) => name.endsWith(".cjs"));
  const names = chunks.filter((name) => !executables.includes(name));
  const program = `
    const load = require("./bin/load.js");
    console.log(process.argv.slice(1).filter((name) => load("./" + name)).length);`;
  const { stdout, stderr } = spawnSync(process.execPath, ["-e", program, ...names], {
    cwd: ROOT,
    env: new Agent().env,
  });
  assert.equal(String(stdout), `${chunks.length - executables.length}\n`, String(stderr).slice(-600));
});

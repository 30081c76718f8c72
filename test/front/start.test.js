import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { colonyAgent, localAgent } from "../support/agent.js";
import { folderOf } from "../support/folders.js";
import { proxiedAgent } from "../support/proxy.js";

/** The same agent, with a script that runs before the executable. */
const after = (script, agent = localAgent(), flags = "") =>
  agent.with({ NODE_OPTIONS: `${flags} --require ${join(folderOf({ "before.cjs": script }), "before.cjs")}` });

test("V8's flags are changed only while undici's parser is compiled", async (t) => {
  const spy = `
    const v8 = require("node:v8"), { setFlagsFromString } = v8, before = v8.cachedDataVersionTag(), calls = [];
    v8.setFlagsFromString = (flags) => (calls.push(flags.includes("--no-wasm-tier-up")), setFlagsFromString(flags));
    process.on("exit", () => console.error(JSON.stringify([calls, v8.cachedDataVersionTag() === before])));`;
  const { agent } = await proxiedAgent(t);
  const { code, stderr } = await after(spy, agent).command(["status"]);
  assert.deepEqual([code, JSON.parse(stderr)], [0, [[true, false], true]]);
});

test("a folder vault works without WebAssembly", async () => {
  const agent = after("delete globalThis.WebAssembly;");
  await agent.backup({ a: "记忆" });
  assert.deepEqual(await agent.restore(), { a: "记忆" });
});

test("loading SQLite asks for no process report on glibc, and leaves the real one in place", async () => {
  const spy = `
    const { getReport } = process.report, glibc = Boolean(getReport().header.glibcVersionRuntime);
    let asked = false;
    const counted = (process.report.getReport = () => ((asked = true), getReport()));
    process.on("exit", () => console.error(glibc && asked, process.report.getReport === counted));`;
  const { code, stderr } = await after(spy).command(["memory-write", "A fact."]);
  assert.deepEqual([code, stderr], [0, "false true\n"]);
});

test("an error that nothing catches is one line, without its message or the bundle's source", async (t) => {
  const stray = 'setTimeout(() => { throw new RangeError("private text"); });';
  const { code, stderr } = await after(stray, (await colonyAgent(t)).agent).command(["status"]);
  assert.equal(code, 1);
  assert.match(stderr, /^error INTERNAL_ERROR: Unexpected RangeError at before\.cjs:\d+:\d+\. Please report it\.\n$/);
});

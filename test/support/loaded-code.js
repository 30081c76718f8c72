import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { temporaryFolder } from "./agent.js";

// bin/load.js compiles the bundle's chunks itself, and leaves installed packages to Node.
const SPY = `
const vm = require("node:vm"), files = [];
vm.Script = class extends vm.Script {
  constructor(code, options) {
    super(code, options);
    files.push(options.filename);
  }
};
process.on("exit", () => {
  const report = [...files, ...Object.keys(require.cache).filter((file) => file !== __filename)];
  require("node:fs").writeFileSync(__dirname + "/report", JSON.stringify(report));
});`;

/** The paths and text of all the code that one run loads. */
export async function loadedCode(agent, words, request) {
  const folder = temporaryFolder();
  writeFileSync(join(folder, "spy.cjs"), SPY);
  const watched = agent.with({ NODE_OPTIONS: `--require ${join(folder, "spy.cjs")}` });
  const { code, stdout, stderr } = await watched.command(words, JSON.stringify(request));
  assert.equal(code, 0, stdout + stderr);
  const files = JSON.parse(readFileSync(join(folder, "report"), "utf8"));
  return files.map((file) => file + (file.endsWith(".node") ? "" : readFileSync(file, "utf8"))).join();
}

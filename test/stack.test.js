import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { createClient } from "colony-memory";
import { localAgent, ROOT, temporaryFolder } from "./support/agent.js";
import { folderOf } from "./support/folders.js";
import { MemoryVault } from "./support/memory-vault.js";

/** The source from the first place in src/ that a message names, to the end of that line. */
function sourceAt(message) {
  const [, path, line, column] = message.match(/ (src\/\S+\.ts):(\d+):(\d+)/) ?? assert.fail(message);
  return readFileSync(join(ROOT, path), "utf8")
    .split("\n")
    [line - 1].slice(column - 1);
}

for (const flags of ["", "--enable-source-maps"]) {
  test(`a bug in the executable is named by its place in the source, and not by its message ${flags}`, async () => {
    const fault = 'require("node:zlib").gzipSync = () => { throw new TypeError("a\\n    at (/private.md:1:2)"); };';
    const agent = localAgent({ NODE_OPTIONS: `${flags} --require ${join(folderOf({ "f.cjs": fault }), "f.cjs")}` });
    const { message } = await agent.fails({ action: "backup", documents: { a: "1" } }, "INTERNAL_ERROR");
    assert.match(message, /^Unexpected TypeError at f\.cjs:1:\d+, from src\/.*, from src\//);
    assert.match(sourceAt(message), /^gzipSync\(/);
  });
}

test("the built library names the place too", async () => {
  const vault = Object.assign(new MemoryVault(), { usage: () => undefined.member });
  const { error } = await createClient({ vault, home: temporaryFolder() }).request({ action: "status" });
  assert.match(sourceAt(error.message), /^usage\(/);
});

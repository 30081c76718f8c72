import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { test } from "node:test";
import { generatedFiles } from "../scripts/generated.ts";
import { filesUnder, ROOT } from "./support/agent.js";

/** A file imports from its own folder, or from a later row. */
const LAYERS = [
  ["index.ts"],
  ["front"],
  ["operations"],
  ["agents", "viewer"],
  ["sync", "history"],
  ["facts"],
  ["repository", "files"],
  ["vault"],
  ["net"],
  ["config"],
  ["local"],
  ["format"],
  ["text"],
  ["crypto"],
  ["errors.ts", "limits.ts", "version.ts"],
  ["stack.ts", "warnings.ts"],
  [".."],
];
const PURE = ["format", "crypto", "text"];

const source = join(ROOT, "src");
const partOf = (path) => relative(source, path).split(sep)[0].replace(/\.js$/, ".ts");
const layerOf = (part) => LAYERS.findIndex((parts) => parts.includes(part));
const files = filesUnder(source).map((path) => {
  const text = readFileSync(path, "utf8");
  const imports = [...text.matchAll(/(?:from |import\()"([^"]+)"/g)].map((match) => match[1]);
  return { path, part: partOf(path), text, imports };
});

test("imports point one way", () => {
  for (const { path, part, imports } of files) {
    assert.notEqual(layerOf(part), -1, `${path} is in no layer`);
    for (const target of imports.filter((name) => name.startsWith("."))) {
      const other = partOf(join(dirname(path), target));
      assert.ok(other === part || layerOf(other) > layerOf(part), `${path} imports ${target}`);
    }
  }
});

test("the pure modules use no I/O and no clock", () => {
  for (const { path, text } of files.filter(({ part }) => PURE.includes(part))) {
    assert.doesNotMatch(text, /"node:(fs|net|http|os|child_process)|Date\.now|new Date\(\)/, path);
  }
});

test("only the settings read the environment", () => {
  assert.deepEqual(
    files.filter(({ text }) => text.includes("process.env")).map(({ part }) => part),
    ["config"],
  );
});

test("what derives from the action table is current", () => {
  for (const [path, content] of Object.entries(generatedFiles())) {
    assert.ok(readFileSync(join(ROOT, path), "utf8") === content, `${path} is stale: npm run generate`);
  }
});

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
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
  ["facts", "automatic"],
  ["repository", "files"],
  ["vault"],
  ["net"],
  ["config"],
  ["local"],
  ["text/merge"],
  ["format"],
  ["text"],
  ["crypto"],
  ["errors.ts", "limits.ts", "release.ts", "version.ts"],
  ["stack.ts", "warnings.ts"],
  [".."],
];
const PURE = ["format", "crypto", "text", "text/merge"];

const source = join(ROOT, "src");
const partOf = (path) => /^(text\/merge|[^/]+)/.exec(relative(source, path))[0].replace(/\.js$/, ".ts");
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

test("no file imports itself by any way, not even for a type", () => {
  const targets = new Map(
    files.map(({ path, imports }) => [path, imports.map((name) => join(dirname(path), name).replace(/\.js$/, ".ts"))]),
  );
  const [finished, cycles] = [new Set(), []];
  const visit = (path, way) => {
    if (way.includes(path))
      cycles.push([...way.slice(way.indexOf(path)), path].map((one) => relative(source, one)).join(" > "));
    if (way.includes(path) || finished.has(path)) return;
    for (const target of targets.get(path) ?? []) visit(target, [...way, path]);
    finished.add(path);
  };
  for (const path of targets.keys()) visit(path, []);
  assert.deepEqual(cycles, []);
});

test("no state travels beside the arguments, and nothing depends on the words of a message", () => {
  const sideways = /WeakMap|WeakSet|\bmessage\.(includes|match|replace|startsWith|endsWith)\(/;
  // V8 tells the kind and place of a JSON fault in no other way, nor that a buffer was refused.
  const isExcused = (path) => /(decode-request|errors)\.ts$/.test(path);
  const offenders = files.filter(({ path, text }) => sideways.test(text) && !isExcused(path));
  assert.deepEqual(
    offenders.map(({ path }) => relative(source, path)),
    [],
  );
});

test("the operation in the architecture page is the real one", () => {
  const [, path, shown] = /`(src\/operations\/\S+)`[^`]*```ts\n(.*?)```/s.exec(
    readFileSync(join(ROOT, "docs/architecture.md"), "utf8"),
  );
  assert.ok(readFileSync(join(ROOT, path), "utf8").endsWith(shown));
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

test("what derives from the operations is current", () => {
  for (const [path, content] of Object.entries(generatedFiles())) {
    assert.ok(readFileSync(join(ROOT, path), "utf8") === content, `${path} is stale: npm run generate`);
  }
});

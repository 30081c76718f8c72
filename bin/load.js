// Loads the chunks of dist/bundle as CommonJS, a tenth of an action's time sooner than Node's own loader does.
const { readFileSync } = require("node:fs");
const { join } = require("node:path");
const { compileFunction } = require("node:vm");

const chunks = new Map();

function load(name) {
  if (!name.startsWith(".")) return require(name);
  const filename = join(__dirname, "../dist/bundle", name);
  // --enable-source-maps covers only what Node loads itself.
  if (name.startsWith("../") || process.sourceMapsEnabled) return require(filename);
  if (!chunks.has(name)) {
    const module = { exports: {} };
    chunks.set(name, module);
    const chunk = compileFunction(readFileSync(filename, "utf8"), ["module", "require", "__filename"], { filename });
    chunk(module, load, filename);
  }
  return chunks.get(name).exports;
}

module.exports = load;

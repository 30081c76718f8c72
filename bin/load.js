// Loads the chunks of dist/bundle as CommonJS, sooner than Node's own loader does.
const { readFileSync } = require("node:fs");
const { dirname, sep } = require("node:path");
const { compile } = require("./compiled.js");

const BUNDLE = [dirname(__dirname), "dist", "bundle", ""].join(sep);
const chunks = new Map();

function load(name) {
  if (!name.startsWith(".")) return require(name);
  // --enable-source-maps covers only what Node loads itself.
  if (name.startsWith("../") || process.sourceMapsEnabled) return require(BUNDLE + name);
  if (!chunks.has(name)) {
    const [module, filename] = [{ exports: {} }, BUNDLE + name.slice("./".length)];
    chunks.set(name, module);
    const source = `(function (module, require, __filename) {${readFileSync(filename, "utf8")}\n})`;
    compile(source, filename).runInThisContext()(module, load, filename);
  }
  return chunks.get(name).exports;
}

module.exports = load;

// Loads the bundle's chunks as CommonJS. Node's own loaders would take longer than most actions do.
const { readFileSync } = require("node:fs");
const { join } = require("node:path");
const { Script } = require("node:vm");

const chunks = new Map();

function load(name) {
  if (!name.startsWith("./")) return require(name);
  if (!chunks.has(name)) {
    const filename = join(__dirname, "../dist", name);
    const module = { exports: {} };
    chunks.set(name, module);
    const script = new Script(readFileSync(filename, "latin1"), { filename });
    script.runInThisContext()(module, load, filename);
  }
  return chunks.get(name).exports;
}

module.exports = load;

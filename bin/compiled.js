// Keeps V8's bytecode beside each chunk. V8 hardly checks it, and crashes or goes wrong on what is damaged or was made
// by another binary. So none is shipped, and a file is used only if its hash covers this binary, this source and itself.
const { createHash } = require("node:crypto");
const { accessSync, constants, readFileSync, statSync, writeFileSync } = require("node:fs");
const { dirname } = require("node:path");
const { Script } = require("node:vm");

const HASH_BYTES = 32;
const binary = unlessFailing(() => {
  const { size, mtimeMs } = statSync(process.execPath);
  return [process.execPath, process.version, process.arch, size, mtimeMs].join("\n");
});
const uncached = new Map();

function compile(source, filename) {
  const file = binary && unlessFailing(() => readFileSync(`${filename}.v8`));
  const bytecode = file?.subarray(HASH_BYTES);
  const isSound = file && hashOf(filename, source, bytecode).equals(file.subarray(0, HASH_BYTES));
  const script = new Script(source, { filename, cachedData: isSound ? bytecode : undefined });
  if (!isSound || script.cachedDataRejected) uncached.set(filename, source);
  return script;
}

function hashOf(filename, source, bytecode) {
  return createHash("sha256").update(`${binary}\n${filename}\n`).update(source).update(bytecode).digest();
}

function keep(filename, source) {
  accessSync(dirname(filename), constants.W_OK);
  const { setFlagsFromString } = require("node:v8");
  // With every function, not only those that this run called. Without the offset, V8 would reuse this run's.
  setFlagsFromString("--no-lazy");
  const script = new Script(source, { filename, columnOffset: 1 });
  setFlagsFromString("--lazy");
  const bytecode = script.createCachedData();
  writeFileSync(`${filename}.v8`, Buffer.concat([hashOf(filename, source, bytecode), bytecode]), { mode: 0o644 });
}

/** A failure here only costs speed. */
function unlessFailing(work) {
  try {
    return work();
  } catch {
    return undefined;
  }
}

// V8 refuses bytecode that was made under other flags, so only a run with none keeps any.
if (binary && process.execArgv.length === 0 && !process.env.NODE_OPTIONS) {
  process.once("exit", () => unlessFailing(() => uncached.forEach((source, filename) => void keep(filename, source))));
}

exports.compile = compile;

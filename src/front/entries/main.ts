import { fstatSync } from "node:fs";
import { setFlagsFromString } from "node:v8";
import { serveStdin } from "../stdin.js";
import { STDOUT, writeAll } from "../stdio.js";

// Otherwise the exit waits while V8 optimises undici's WebAssembly parser.
setFlagsFromString("--liftoff-only");

async function stdinIsTerminal(): Promise<boolean> {
  return fstatSync(0).isCharacterDevice() && (await import("node:tty")).isatty(0);
}

async function main(): Promise<number> {
  if (process.argv.length <= 2 && !(await stdinIsTerminal())) return serveStdin();
  const { helpText } = await import("../help.js");
  writeAll(STDOUT, helpText());
  return process.argv.slice(2).every((word) => word === "--help" || word === "-h") ? 0 : 1;
}

main().then((code) => process.exit(code));

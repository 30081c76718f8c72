import { asColonyMemoryError } from "../errors.js";
import { shrinkBufferPool } from "../release.js";
import { report } from "./stdio.js";

/** Runs a program on the words of the command line, and exits with the code that it returns. */
export function start(main: (words: string[]) => Promise<number>): void {
  process.on("uncaughtException", die);
  shrinkBufferPool();
  spareWasmTheOptimiser();
  main(process.argv.slice(2)).then((code) => process.exit(code), die);
}

/** For what no face could answer. Node itself would print a line of the bundle, and a message that may quote data. */
function die(error: unknown): never {
  try {
    report("error", asColonyMemoryError(error));
  } finally {
    process.exit(1);
  }
}

declare const WebAssembly: { Module: new (bytes: Uint8Array) => object };

/**
 * Otherwise, behind a proxy, Node 20's exit waits while V8 optimises undici's WebAssembly parser, which takes longer
 * than a whole request. The flags are put back at once, since under others V8 refuses the cached code of Node's modules.
 */
function spareWasmTheOptimiser(): void {
  // Absent under --jitless.
  if (typeof WebAssembly === "undefined") return;
  WebAssembly.Module = new Proxy(WebAssembly.Module, {
    construct(Module, [bytes]): object {
      const { setFlagsFromString } = process.getBuiltinModule("node:v8");
      setFlagsFromString("--no-wasm-dynamic-tiering --no-wasm-tier-up --no-wasm-lazy-compilation");
      try {
        return new Module(bytes);
      } finally {
        setFlagsFromString("--wasm-dynamic-tiering --wasm-tier-up --wasm-lazy-compilation");
      }
    },
  });
}

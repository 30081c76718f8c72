/** Runs a program on the words of the command line, and exits with the code that it returns. */
export function start(main: (words: string[]) => Promise<number>): void {
  spareWasmTheOptimiser();
  main(process.argv.slice(2)).then((code) => process.exit(code));
}

declare const WebAssembly: { Module: new (bytes: Uint8Array) => object };

/**
 * Otherwise the exit waits while V8 optimises undici's WebAssembly parser, which takes longer than most actions.
 * The flags are put back at once, since under other flags V8 refuses all cached bytecode, Node's own included.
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

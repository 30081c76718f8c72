import { setFlagsFromString } from "node:v8";

/** Runs a program on the words of the command line, and exits with the code that it returns. */
export function start(main: (words: string[]) => Promise<number>): void {
  // Otherwise the exit waits while V8 optimises undici's WebAssembly parser.
  setFlagsFromString("--liftoff-only");
  main(process.argv.slice(2)).then((code) => process.exit(code));
}

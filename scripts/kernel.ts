// Compiles the embedding model's arithmetic: npx tsx scripts/kernel.ts. A test checks that the result is current.
import { readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import asc from "assemblyscript/asc";

const SOURCE = new URL("../src/facts/vector/bert/kernel.as", import.meta.url);

export async function compileKernel(): Promise<string> {
  const options = { optimizeLevel: 3, runtime: "stub", enable: ["simd"], importMemory: true, noAssert: true };
  const { error, stderr, binary } = await asc.compileString(readFileSync(SOURCE, "utf8"), options);
  if (error || !binary) throw new Error(stderr.toString());
  return Buffer.from(binary).toString("base64");
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const header = "// Generated from kernel.as by scripts/kernel.ts.";
  writeFileSync(new URL("kernel.ts", SOURCE), `${header}\nexport const KERNEL =\n  "${await compileKernel()}";\n`);
}

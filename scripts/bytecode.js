// Compiles each chunk ahead of time. A process of its own, since V8 accepts bytecode only under the same flags.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { setFlagsFromString } from "node:v8";
import { Script } from "node:vm";

for (const name of readdirSync("dist").filter((file) => file.endsWith(".js"))) {
  setFlagsFromString("--no-lazy");
  const script = new Script(readFileSync(`dist/${name}`, "latin1"), { filename: name });
  setFlagsFromString("--lazy");
  writeFileSync(`dist/${name}.v8`, script.createCachedData());
}

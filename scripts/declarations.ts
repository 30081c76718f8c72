// Writes dist/types: the declarations that the library's exports reach. Those of bundled libraries, such as zod,
// are copied in, since a user's project does not have them.
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";

const [ALL, OUT] = [resolve("dist/all-types"), resolve("dist/types")];

const tsc = (...words: string[]): string =>
  execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", ...words], { encoding: "utf8" });

const placeOf = (file: string): string =>
  file.startsWith(ALL) ? join(OUT, relative(ALL, file)) : join(OUT, "vendor", file.replace(/.*node_modules/, ""));

for (const folder of [ALL, OUT]) rmSync(folder, { recursive: true, force: true });
tsc("-p", "scripts/declarations.json");

// Each file that the index reaches is listed, and under it, indented, how it was imported.
const options = ["--ignoreConfig", "--listFilesOnly", "--explainFiles", "--noLib", "--module", "nodenext"];
const listing = tsc(...options, join(ALL, "src/index.d.ts")).trim();
const reached = listing
  .split(/\n(?=\S)/)
  .map((entry) => ({
    file: resolve(entry.split(/\r?\n/, 1)[0] ?? ""),
    imports: [...entry.matchAll(/Imported via (["'][^.].*?["']) from file '(.+?)'/g)],
  }))
  .filter(({ file }) => !/node_modules.(@types.node|undici-types)\b/.test(file));

const texts = new Map(reached.map(({ file }) => [file, readFileSync(file, "utf8")]));
for (const { file, imports } of reached) {
  for (const [, specifier = "", from = ""] of imports) {
    const importer = resolve(from);
    const path = relative(dirname(placeOf(importer)), placeOf(file)).replace(/\.d\.(\w?)ts$/, ".$1js");
    const text = texts.get(importer);
    if (text) texts.set(importer, text.replaceAll(specifier, `"./${path.replaceAll("\\", "/")}"`));
  }
}
for (const [file, text] of texts) {
  mkdirSync(dirname(placeOf(file)), { recursive: true });
  writeFileSync(placeOf(file), text);
}
rmSync(ALL, { recursive: true });

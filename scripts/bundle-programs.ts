import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import { type BuildOptions, build, type Plugin, transform } from "esbuild";

/** Modules of a library that cost too much to load or to run, and what stands in for each. */
const STAND_INS: [importer: RegExp, module: RegExp, replacement: string][] = [
  // Only for FormData bodies and HTTP/2, yet half of undici's client.
  [/undici/, /web\/fetch\/body\.js$|client-h2\.js$/, "unused.ts"],
  // Post-quantum and hardware keys, which Cipher refuses.
  [/age-encryption/, /^@noble\/(post-quantum\/hybrid|curves\/nist)\.js$/, "unused.ts"],
  // The same primitives from Node. The tests open these files with the unchanged library, and with age itself.
  [/age-encryption/, /^@noble\/ciphers\/chacha\.js$/, "chacha.ts"],
  [/age-encryption/, /^\.\/x25519\.js$/, "x25519.ts"],
];

const standIns: Plugin = {
  name: "stand-ins",
  setup(bundler) {
    for (const [importer, filter, replacement] of STAND_INS) {
      bundler.onResolve({ filter }, (found) =>
        importer.test(found.importer) ? { path: `${process.cwd()}/scripts/stand-ins/${replacement}` } : undefined,
      );
    }
  },
};

/** The executables, split by action, in the form that bin/load.js reads. */
export async function bundlePrograms(shared: BuildOptions): Promise<void> {
  // esbuild splits only ES modules, so each chunk is turned into CommonJS afterwards.
  const { outputFiles } = await build({
    ...shared,
    entryPoints: readdirSync("src/front/entries").map((name) => `src/front/entries/${name}`),
    outdir: "dist",
    chunkNames: "[name]-[hash]",
    banner: {},
    minify: false,
    define: { "import.meta.url": "__filename" },
    plugins: [...(shared.plugins ?? []), standIns],
    write: false,
  });
  mkdirSync("dist", { recursive: true });
  await Promise.all(
    outputFiles.map(async ({ path, text }) => {
      const { code } = await transform(text, {
        format: "cjs",
        target: "node20",
        minify: true,
        supported: { "dynamic-import": false },
        legalComments: "inline",
      });
      const ascii = code.replace(/[^\0-\x7f]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
      writeFileSync(`dist/${basename(path)}`, `(function(module,require,__filename){"use strict";${ascii}\n})`);
    }),
  );
}

import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { type BuildOptions, build, type Plugin, type StdinOptions, transform } from "esbuild";
import manifest from "../package.json" with { type: "json" };
import { vendorApart } from "./bundle-vendor.js";
import { inlineViewer } from "./inline-viewer.js";

const LIBRARY = "src/index.ts";
const TURN_END = "src/front/hooks/turn-end.ts";

/** Modules of a library that cost too much to load or to run, and what stands in for each. */
const STAND_INS: [importer: RegExp, module: RegExp, replacement: string][] = [
  // Post-quantum and hardware keys, which Cipher refuses.
  [/age-encryption/, /^@noble\/(post-quantum\/hybrid|curves\/nist)\.js$/, "unused.ts"],
  // The same primitives from Node. The tests run age's vectors on them, and open our files with age itself.
  [/age-encryption/, /^@noble\/ciphers\/chacha\.js$/, "chacha.ts"],
  [/age-encryption/, /^\.\/x25519\.js$/, "x25519.ts"],
];

export const standIns: Plugin = {
  name: "stand-ins",
  setup(bundler) {
    for (const [importer, filter, replacement] of STAND_INS) {
      bundler.onResolve({ filter }, (found) =>
        importer.test(found.importer) ? { path: `${process.cwd()}/scripts/stand-ins/${replacement}` } : undefined,
      );
    }
  },
};

const versionOnly: Plugin = {
  name: "version-only",
  setup(bundler) {
    const contents = JSON.stringify({ version: manifest.version });
    bundler.onLoad({ filter: /package\.json$/ }, ({ path }) =>
      path === resolve("package.json") ? { contents, loader: "json" } : undefined,
    );
  },
};

/** With their imports, what nearly every run loads. */
const CORE = [
  "config/settings",
  "config/saved",
  "front/stdio",
  "format/documents",
  "format/names",
  "local/process",
  "text/decode",
  "text/suggest",
  "vault/port",
];

/** esbuild would cut the core into some twenty chunks, at a twelfth of a short run. What all files import stays in one. */
const coreTogether: Plugin = {
  name: "core-together",
  async setup(bundler) {
    const core = { contents: CORE.map((name) => `import "./${name}.js";`).join("\n"), resolveDir: resolve("src") };
    const members = await loadedBy(core);
    bundler.onResolve({ filter: /^core:$/ }, () => ({ path: "core", namespace: "core" }));
    bundler.onLoad({ filter: /./, namespace: "core" }, () => core);
    // In a member the import would make a cycle, and a file could run before those that it imports.
    bundler.onLoad({ filter: /\.ts$/ }, ({ path }) =>
      path.startsWith(core.resolveDir) && !members.includes(path)
        ? { loader: "ts", contents: `import "core:";${readFileSync(path, "utf8")}` }
        : undefined,
    );
  },
};

async function loadedBy(stdin: StdinOptions): Promise<string[]> {
  const { metafile } = await build({ stdin, bundle: true, packages: "external", metafile: true, write: false });
  return Object.keys(metafile.inputs).map((path) => resolve(path));
}

/** Our own code and the small libraries, split so that a process loads only what its operation needs. */
export async function bundleSource(options: BuildOptions): Promise<void> {
  // esbuild splits only ES modules, so each chunk is turned into CommonJS afterwards.
  const { outputFiles, metafile } = await build({
    ...options,
    entryPoints: [LIBRARY, ...readdirSync("src/front/entries").map((name) => `src/front/entries/${name}`)],
    entryNames: "[name]",
    splitting: true,
    // Puts small constants in place. Between chunks each is a getter, which slows a loop over bytes several times.
    minifySyntax: true,
    format: "esm",
    // jsonc-parser's main is UMD, whose requires no bundler can follow.
    mainFields: ["module", "main"],
    external: Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies }),
    outExtension: { ".js": ".cjs" },
    sourcemap: "inline",
    define: { "import.meta.url": "__filename" },
    plugins: [vendorApart, standIns, inlineViewer, coreTogether, versionOnly],
    metafile: true,
    write: false,
  });
  await Promise.all(
    outputFiles.map(async ({ path, text }) => {
      const { code, map } = await transform(text, {
        format: "cjs",
        target: "node20",
        minify: true,
        supported: { "dynamic-import": false },
        banner: '"use strict";',
        sourcemap: true,
        sourcesContent: false,
      });
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, `${code}//# sourceMappingURL=${basename(path)}.map\n`);
      writeFileSync(`${path}.map`, map);
    }),
  );
  // Shared chunks would cost it more than its own work.
  await build({ ...options, entryPoints: [TURN_END], format: "cjs", minify: true, outExtension: { ".js": ".cjs" } });
  const names = Object.values(metafile.outputs).find(({ entryPoint }) => entryPoint === LIBRARY)?.exports;
  const asModule = `import library from "./index.cjs";\nexport const { ${names?.join(", ")} } = library;\n`;
  writeFileSync(`${options.outdir}/index.js`, asModule);
}

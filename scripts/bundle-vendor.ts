// Large libraries that few runs need. Bundled with our code, they would swell the chunks that every run loads,
// through what they share with it, such as zod.
import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { type BuildOptions, build, type Plugin } from "esbuild";

const STEMMERS = readFileSync("src/text/snowball.cts", "utf8").match(/@orama\/stemmers\/\w+/g) ?? [];

/** The modules that each file of dist/vendor stands for. */
const VENDOR: Record<string, string[]> = {
  algosdk: ["algosdk"],
  mcp: ["server/index.js", "server/stdio.js", "types.js"].map((path) => `@modelcontextprotocol/sdk/${path}`),
  undici: ["undici"],
  ...Object.fromEntries(STEMMERS.map((module) => [`${basename(module)}-stemmer`, [module]])),
};

export const vendorApart: Plugin = {
  name: "vendor-apart",
  setup(bundler) {
    for (const [name, modules] of Object.entries(VENDOR)) {
      const filter = new RegExp(`^(${modules.join("|")})$`);
      bundler.onResolve({ filter }, () => ({ path: `../vendor/${name}.cjs`, external: true }));
    }
  },
};

export async function bundleVendor({ outdir, ...options }: BuildOptions): Promise<void> {
  await Promise.all(
    Object.entries(VENDOR).map(async ([name, modules]) => {
      const contents = modules.map((module) => `export * from "${module}";`).join("\n");
      await build({
        ...options,
        stdin: { contents, resolveDir: "." },
        outfile: `${outdir}/${name}.cjs`,
        format: "cjs",
        minify: true,
        // For the notices. It is too large to ship.
        sourcemap: "external",
      });
    }),
  );
}

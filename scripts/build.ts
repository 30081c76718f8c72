import { rmSync } from "node:fs";
import { type BuildOptions, build } from "esbuild";
import { bundlePrograms } from "./bundle-programs.js";

rmSync("dist", { recursive: true, force: true });

const shared: BuildOptions = {
  chunkNames: "chunks/[name]-[hash]",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20",
  minify: true,
  // Native, optional or far from the hot path.
  external: ["libsql", "algosdk", "@huggingface/transformers", "@modelcontextprotocol/sdk"],
  // undici is CommonJS, and requires Node's own modules.
  banner: { js: 'import{createRequire}from"node:module";const require=createRequire(import.meta.url);' },
  plugins: [
    {
      // Bundling all of undici for the proxy's sake would swell the chunk that every request loads.
      name: "whole-undici-as-installed",
      setup: (bundler) => bundler.onResolve({ filter: /^undici$/ }, () => ({ external: true })),
    },
  ],
  logLevel: "warning",
};

await Promise.all([
  bundlePrograms(shared),
  // Built apart, so that it has no say in how the executable is split.
  build({ ...shared, entryPoints: ["src/index.ts"], outdir: "dist/library" }),
]);

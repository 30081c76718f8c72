import { rmSync } from "node:fs";
import { build } from "esbuild";

rmSync("dist", { recursive: true, force: true });

await build({
  entryPoints: { main: "src/front/main.ts" },
  outdir: "dist",
  chunkNames: "chunks/[name]-[hash]",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20",
  minify: true,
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
});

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
  banner: { js: 'import{createRequire as $r}from"node:module";const require=$r(import.meta.url);' },
  logLevel: "warning",
});

import type { Plugin } from "esbuild";

/** Bundles the viewer's script and style now, so that the product needs no bundler. */
export const inlineViewer: Plugin = {
  name: "inline-viewer",
  setup(bundler) {
    bundler.onLoad({ filter: /src[\\/]viewer[\\/]assets\.ts$/ }, async () => {
      const assets = Object.entries(await import("../src/viewer/assets.js"));
      return { contents: assets.map(([name, text]) => `export const ${name} = ${JSON.stringify(text)};`).join("\n") };
    });
  },
};

// The page's script and style, bundled from browser/. The build puts the two strings in this module's place.
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";

function bundled(entry: string): string {
  const entryPoints = [fileURLToPath(new URL(entry, import.meta.url))];
  const { outputFiles } = buildSync({ entryPoints, bundle: true, minify: true, target: "es2022", write: false });
  return outputFiles.map(({ text }) => text).join("");
}

export const SCRIPT: string = bundled("browser/main.ts");
export const STYLE: string = bundled("browser/style/main.css");

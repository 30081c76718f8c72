// Builds what runs: dist/bundle, which the executables and the library share, and dist/vendor.
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { BuildOptions } from "esbuild";
import { bundleSource } from "./bundle-source.js";
import { bundleVendor } from "./bundle-vendor.js";

const common: BuildOptions = {
  bundle: true,
  platform: "node",
  target: "node20",
  sourcesContent: false,
  logLevel: "warning",
};

function digestOf(paths: string[]): string {
  const hash = createHash("sha256");
  const add = (path: string): void => {
    if (!statSync(path).isDirectory()) hash.update(`${path}\0`).update(readFileSync(path));
    else for (const name of readdirSync(path)) add(join(path, name));
  };
  for (const path of paths) add(path);
  return hash.digest("hex");
}

/** Tests build before each run, so a folder whose inputs are as they were is left alone. */
async function refresh(folder: string, digest: string, bundle: (outdir: string) => Promise<void>): Promise<void> {
  const stamp = join(folder, ".inputs");
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === digest) return;
  rmSync(folder, { recursive: true, force: true });
  await bundle(folder);
  writeFileSync(stamp, digest);
}

// esbuild lives for a second or two, of which collecting its garbage would take a good part.
process.env.GOGC = "off";
if (process.argv.includes("--clean")) rmSync("dist", { recursive: true, force: true });
const libraries = digestOf(["package-lock.json", "scripts/build.ts", "scripts/bundle-vendor.ts"]);
const sources = digestOf(["package-lock.json", "package.json", "scripts", "src"]);
await Promise.all([
  refresh("dist/vendor", libraries, (outdir) => bundleVendor({ ...common, outdir })),
  refresh("dist/bundle", sources, (outdir) => bundleSource({ ...common, outdir })),
]);

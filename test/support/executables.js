import { readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { ROOT, temporaryFolder } from "./agent.js";

/** A PATH on which the package's executables come first, as after `npm install -g`. */
export function pathWithExecutables() {
  const folder = temporaryFolder();
  for (const [name, path] of Object.entries(JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8")).bin)) {
    const script = `#!/bin/sh\nexec "${process.execPath}" "${join(ROOT, path)}" "$@"\n`;
    writeFileSync(join(folder, name), script, { mode: 0o755 });
  }
  return folder + delimiter + process.env.PATH;
}

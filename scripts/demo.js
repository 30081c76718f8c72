// Backs up and restores through the real executable, on the local vault of a throw-away home.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const executable = fileURLToPath(new URL("../bin/colony-memory.js", import.meta.url));
const home = mkdtempSync(join(tmpdir(), "colony-memory-demo-"));
const env = { COLONY_MEMORY_HOME: home, COLONY_MEMORY_VAULT: "local" };

try {
  for (const request of [
    { action: "backup", documents: { "MEMORY.md": "- Prefers metric units.\n" } },
    { action: "restore" },
  ]) {
    const input = JSON.stringify(request);
    console.log(`> ${input}\n${execFileSync(process.execPath, [executable], { input, env })}`);
  }
} finally {
  rmSync(home, { recursive: true });
}

import { execFileSync } from "node:child_process";
import { chromium } from "playwright-core";
import { temporaryFolder } from "../../support/agent.js";

/** The system's Chromium, as Debian's package `chromium` installs it, with a home of its own and no name lookups. */
export function launchBrowser() {
  const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
  const env = { PATH: process.env.PATH, HOME: temporaryFolder() };
  return chromium.launch({ executablePath, env, args: ["--host-resolver-rules=MAP * ~NOTFOUND"] });
}

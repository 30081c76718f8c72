// Writes the notices that the bundled libraries' licences ask for. The source maps say which those are.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";

/** That licence must be passed on whole, even for a library that ships no copy. This one names no holder. */
const APACHE_TEXT = "node_modules/typescript/LICENSE";

function packagesIn(map: string): string[] {
  const { sources }: { sources: string[] } = JSON.parse(readFileSync(map, "utf8"));
  const folders = sources.flatMap((source) => source.match(/.*node_modules\/(?:@[^/]+\/)?[^/]+/) ?? []);
  return folders.map((folder) => resolve(dirname(map), folder));
}

function noticeOf(folder: string): string {
  const { name, version, license, author } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const texts = readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && /^(licen[cs]e|copying|notice)/i.test(entry.name))
    .map((entry) => readFileSync(join(folder, entry.name), "utf8").trim());
  if (texts.length === 0) {
    if (!license) throw new Error(`${name} names no licence, so it cannot be bundled.`);
    texts.push(`By ${author?.name ?? author ?? "its authors"}, under the standard text of that licence.`);
    if (license === "Apache-2.0") texts.push(readFileSync(APACHE_TEXT, "utf8").trim());
  }
  return `${name} ${version}${license ? ` (${license})` : ""}\n\n${texts.join("\n\n")}`;
}

const maps = readdirSync("dist", { recursive: true, encoding: "utf8" }).filter((name) => name.endsWith(".map"));
const folders = new Set(maps.flatMap((name) => packagesIn(join("dist", name))));
const notices = ["This package contains the following libraries.", ...[...folders].map(noticeOf).sort()];
writeFileSync("dist/THIRD-PARTY-NOTICES.txt", `${notices.join(`\n\n${"-".repeat(80)}\n\n`)}\n`);

// Hermes copies megabytes of its own skills into each home, and notes a hash of each skill's folder.

import { createHash } from "node:crypto";
import { lstatSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { bestEffort } from "../../errors.js";
import { entriesOf } from "../../local/private-file.js";

/** Tells whether a name lies in a skill that is still as Hermes shipped it. */
export function bundledSkillFiles(home: string): (name: string) => boolean {
  let untouched: string[] | undefined;
  return (name) => {
    if (!name.startsWith("skills/")) return false;
    untouched ??= bestEffort(() => untouchedSkills(home)) ?? [];
    return untouched.some((folder) => name.startsWith(folder));
  };
}

function untouchedSkills(home: string): string[] {
  const shipped = new Set(readFileSync(join(home, "skills", ".bundled_manifest"), "utf8").match(/\b[0-9a-f]{32}\b/g));
  const files = filesIn(home, "skills");
  const skills = files.filter((name) => name.endsWith("/SKILL.md")).map((name) => name.slice(0, -"SKILL.md".length));
  return skills.filter((folder) => {
    const hash = createHash("md5");
    for (const name of files.filter((file) => file.startsWith(folder))) {
      hash.update(join(name.slice(folder.length))).update(readFileSync(join(home, name)));
    }
    return shipped.has(hash.digest("hex"));
  });
}

/** In the order of Python's sorted paths. */
function filesIn(home: string, folder: string): string[] {
  return entriesOf(join(home, folder)).flatMap((entry) => {
    const name = `${folder}/${entry}`;
    const stats = lstatSync(join(home, name));
    return stats.isDirectory() ? filesIn(home, name) : stats.isFile() ? [name] : [];
  });
}

import { existsSync } from "node:fs";
import { ColonyMemoryError, quote, type Warn } from "../errors.js";
import type { Content } from "../format/attributes.js";
import { bestEffort } from "../local/private-file.js";
import { quoteSome } from "../text/quote-some.js";
import { applyWrites } from "./apply-writes.js";
import { escapes } from "./names.js";
import { planWrites } from "./plan-writes.js";
import { scanFolder } from "./scan.js";
import { clearLeftovers } from "./staging.js";
import { type Refused, type Write, writesOf } from "./writes.js";

const MAX_CAUSES = 5;

export interface RestoreOptions {
  boundary: string | undefined;
  ownPaths: string[];
  overwrite?: boolean | undefined;
  /** Write only what the folder lacks, and leave what differs. */
  missing?: boolean | undefined;
  dryRun?: boolean | undefined;
  /** Files that may be replaced without `overwrite`, while they hold this. */
  disposable?: ReadonlyMap<string, string>;
  /** Of the names that only the folder has, those worth a warning. Default: all. */
  concerning?: (names: string[]) => string[];
  warn: Warn;
  progress(step: string): void;
}

export interface WriteOutcome {
  written: string[];
  unchanged: string[];
  conflicts: string[];
}

/** Writes a snapshot's files, and deletes nothing. If some cannot be written, the others are, and then it throws. */
export async function restoreFolder(to: string, content: Content, options: RestoreOptions): Promise<WriteOutcome> {
  const { boundary, ownPaths, overwrite = false, missing, dryRun, disposable, warn, progress } = options;
  const writes = writesOf(content).map((write): Write => ({ ...write, was: disposable?.get(write.name) }));
  refuseEscapes(writes);
  const plan = planWrites(to, writes, { overwrite, throughLinks: true, boundary });
  const present = existsSync(plan.root) ? bestEffort(() => scanFolder(plan.root, { ownPaths })) : undefined;
  if (!dryRun) clearLeftovers(present?.leftovers ?? []);
  const { conflicts } = plan;
  if (conflicts.length > 0 && !dryRun && !missing) {
    const problem = `These files differ from the snapshot: ${quoteSome(conflicts)}. Nothing was written.`;
    throw new ColonyMemoryError("CONFLICT", `${problem} See how with diff, then set overwrite, or restore elsewhere.`);
  }
  const planned = { written: withoutFolders(plan.steps.map(({ name }) => name)), refused: plan.refused };
  const { written, refused } = dryRun ? planned : await applyWrites(plan, { progress });

  if (plan.unlike.length > 0 && !missing) {
    const problem = `${quoteSome(plan.unlike)} hold what the snapshot holds, but their permissions or links differ.`;
    warn("LEFT_IN_PLACE", `${problem} overwrite sets those too.`);
  }
  if (overwrite) {
    const others = (present?.files ?? []).map(({ name }) => name).filter((name) => !content.documents.has(name));
    const later = options.concerning?.(others) ?? others;
    const advice = "A restore deletes nothing: delete those that should go. diff with from lists them all.";
    if (later.length > 0)
      warn("LEFT_IN_PLACE", `The folder also holds ${quoteSome(later)}, which the snapshot does not. ${advice}`);
  }
  if (refused.length > 0) throw incomplete(refused, written.length, dryRun);
  return { written, unchanged: withoutFolders([...plan.unchanged, ...plan.unlike]), conflicts };
}

/** No backup of a folder holds such a name, so this snapshot was not meant for one. */
function refuseEscapes(writes: Write[]): void {
  const escaping = writes.map(({ name }) => name).filter(escapes);
  if (escaping.length === 0) return;
  const advice = "Nothing was written. Restore the others with names, or restore without to.";
  throw new ColonyMemoryError("FILE_ERROR", `${quoteSome(escaping)} would escape the folder. ${advice}`);
}

function withoutFolders(names: string[]): string[] {
  return names.filter((name) => !name.endsWith("/"));
}

function incomplete(refused: Refused[], written: number, dryRun = false): ColonyMemoryError {
  const causes = refused.slice(0, MAX_CAUSES).map(({ name, problem }) => `${quote(name)}: ${problem}.`);
  const rest = refused.slice(MAX_CAUSES).map(({ name }) => name);
  const message = [
    `The restore ${dryRun ? "would be" : "is"} incomplete: ${written} files ${dryRun ? "would be" : "were"} written, and ${refused.length} not.`,
    ...causes,
    ...(rest.length > 0 ? [`Also ${quoteSome(rest)}.`] : []),
    "A restore with names and without to returns their text.",
  ];
  return new ColonyMemoryError(
    refused.every(({ code }) => code === "CONFLICT") ? "CONFLICT" : "FILE_ERROR",
    message.join(" "),
  );
}

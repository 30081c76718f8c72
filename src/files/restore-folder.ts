import { existsSync } from "node:fs";
import { bestEffort, ColonyMemoryError, quote, quoteSome, type Warn } from "../errors.js";
import type { Content } from "../format/attributes.js";
import { textsOf } from "../format/documents.js";
import { fileOf } from "../text/binary-form.js";
import { applyWrites } from "./apply-writes.js";
import type { Layout } from "./layout.js";
import { escapes, foldersOf } from "./names.js";
import { planWrites } from "./plan-writes.js";
import { scanFolder } from "./scan.js";
import { clearLeftovers } from "./staging.js";
import { type Refused, type Write, writesOf } from "./writes.js";

const MAX_CAUSES = 5;

export interface RestoreOptions {
  boundary: string | undefined;
  ownPaths: string[];
  /** For a source that is a part of its folder. */
  layout?: Layout | undefined;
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
  const { boundary, ownPaths, layout, overwrite = false, missing, dryRun, disposable, warn, progress } = options;
  const stored = writesOf(content);
  refuseEscapes(stored);
  const writes = layout ? placed(stored, layout, warn) : stored;
  const replaceable = disposable && textsOf(disposable);
  for (const write of replaceable ? writes : []) {
    const document = replaceable?.get(write.name);
    if (document) write.was = fileOf(document);
  }
  const plan = planWrites(to, writes, { overwrite, throughLinks: true, boundary });
  const present = existsSync(plan.root)
    ? bestEffort(() => scanFolder(plan.root, { ownPaths, takes: layout?.takes }))
    : undefined;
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
  if (overwrite || disposable?.size) {
    const restored = new Set(writes.map(({ name }) => name));
    const links = [...(present?.others ?? [])].flatMap(([name, { link }]) => (link ? [name] : []));
    const others = [...(present?.files ?? []).map(({ name }) => name), ...links].filter((name) => !restored.has(name));
    warnOfOthers(options.concerning?.(others) ?? others, warn);
  }
  if (refused.length > 0) throw incomplete(refused, written.length, dryRun);
  return { written, unchanged: withoutFolders([...plan.unchanged, ...plan.unlike]), conflicts };
}

function warnOfOthers(names: string[], warn: Warn): void {
  if (names.length === 0) return;
  const advice = "A restore deletes nothing: delete those that should go. diff with from lists them all.";
  warn("LEFT_IN_PLACE", `The folder also holds ${quoteSome(names)}, which the snapshot does not. ${advice}`);
}

/** No backup of a folder holds such a name, so this snapshot was not meant for one. */
function refuseEscapes(writes: Write[]): void {
  const escaping = writes.map(({ name }) => name).filter(escapes);
  if (escaping.length === 0) return;
  const advice = "Nothing was written. Restore the others with names, or restore without to.";
  throw new ColonyMemoryError("FILE_ERROR", `${quoteSome(escaping)} would escape the folder. ${advice}`);
}

/** The writes under their paths in this machine's folder. */
function placed(writes: Write[], layout: Layout, warn: Warn): Write[] {
  const homeless: string[] = [];
  const kept = writes.flatMap((write) => {
    const name = layout.pathOf(write.name);
    if (name !== undefined && [...foldersOf(name), name].every((part) => layout.takes(part)))
      return [{ ...write, name }];
    if (write.bytes) homeless.push(write.name);
    return [];
  });
  if (homeless.length > 0)
    warn("SKIPPED_FILE", `${quoteSome(homeless)} have no place in this source's folder, and were not written.`);
  return kept;
}

function withoutFolders(names: string[]): string[] {
  return names.filter((name) => !name.endsWith("/"));
}

function incomplete(refused: Refused[], written: number, dryRun = false): ColonyMemoryError {
  const causes = refused.slice(0, MAX_CAUSES).map(({ name, problem }) => `${quote(name)}: ${problem}`);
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

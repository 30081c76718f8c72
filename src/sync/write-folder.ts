// Changing a folder that an agent may be writing to. A file is replaced only while it is as it was read.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { ColonyMemoryError, quote, quoteSome, type Warn } from "../errors.js";
import { applyWrites } from "../files/apply-writes.js";
import { planWrites } from "../files/plan-writes.js";
import { clearLeftovers } from "../files/staging.js";
import type { Refused, Write } from "../files/writes.js";
import type { Attributes } from "../format/attributes.js";
import { withFileLock } from "../local/file-lock.js";
import { fileOf } from "../text/binary-form.js";
import { likelyRenames } from "../text/merge/renames.js";
import type { Text } from "../text/text.js";
import { type Files, modeFor } from "./files.js";
import type { Folder } from "./folder.js";
import type { Journal } from "./journal.js";

export interface Target {
  files: Files;
  /** The modes, times and links of files that are new here. */
  attributes?: Attributes | undefined;
  journal?: Journal | undefined;
  progress?(step: string): void;
}

/** Makes these names as `target` has them, and returns those that it could not. */
export async function writeFolder(folder: Folder, names: string[], target: Target): Promise<Refused[]> {
  clearLeftovers(folder.leftovers);
  const { texts } = target.files;
  // Deletions go first, as a file may give way to a folder, or to its own name in another case.
  const refused = await writeEach(
    folder,
    names.filter((name) => !texts.has(name)),
    target,
  );
  // A renamed file that was edited meanwhile keeps its old name for now, or its lines would be there twice.
  const kept = refused.map(({ name }) => name);
  const postponed = new Set(likelyRenames(folder.onDisk.texts, texts, kept).values());
  const rest = names.filter((name) => texts.has(name) && !postponed.has(name));
  return [...refused, ...[...postponed].map(changedMeanwhile), ...(await writeEach(folder, rest, target))];
}

/** Warns of files that the agent was at, and throws if any could not be written at all. */
export function reportRefused(refused: Refused[], warn: Warn): void {
  const busy = refused.filter(({ code }) => code === "CONFLICT").map(({ name }) => name);
  if (busy.length > 0) {
    warn("FILE_CHANGED", `${quoteSome(busy)} changed meanwhile or is in use, and stays as it is until the next sync.`);
  }
  const [failed, ...more] = refused.filter(({ code }) => code === "FILE_ERROR");
  if (!failed) return;
  const others = more.length > 0 ? ` Nor can ${quoteSome(more.map(({ name }) => name))}.` : "";
  const problem = `${quote(failed.name)} cannot be written: ${failed.problem}${others}`;
  throw new ColonyMemoryError("FILE_ERROR", `${problem} The rest is done. Mend that or exclude it, and sync again.`);
}

const changedMeanwhile = (name: string): Refused => ({ name, code: "CONFLICT", problem: "it changed meanwhile." });

async function writeEach(folder: Folder, names: string[], target: Target): Promise<Refused[]> {
  if (names.length === 0) return [];
  const { root, layout } = folder;
  const writes = names.map((name) => writeOf(name, folder, target));
  const plan = planWrites(root, writes);
  const { journal, progress } = target;
  const around = (path: string, write: () => void, staged: string | undefined): Promise<void> => {
    const replacement = { name: layout.nameOf(path), path: join(root, path), staged };
    return locked(folder, path, journal ? () => journal.record(replacement, write) : write);
  };
  const { refused } = await applyWrites(plan, { around, progress });
  const all = [...plan.conflicts.map(changedMeanwhile), ...refused];
  return all.map((refusal) => ({ ...refusal, name: layout.nameOf(refusal.name) }));
}

function writeOf(name: string, { layout, onDisk, attributes, stamps }: Folder, target: Target): Write {
  const was = bytesIn(onDisk, name);
  // A file that is here keeps its own mode, and gets the time of this change. A link stays one while it still can.
  const model = was === null ? target.attributes?.get(name) : { ...attributes.get(name), mtime: undefined };
  const path = layout.pathOf(name) ?? name;
  return {
    name: path,
    bytes: bytesIn(target.files, name),
    attributes: { ...model, mode: modeFor(model?.mode, target.files.executable.has(name)) },
    was,
    stamp: stamps.get(path),
  };
}

function bytesIn({ texts }: Files, name: string): Text | null {
  const text = texts.get(name);
  return text ? fileOf(text) : null;
}

/** Hermes leaves its lock beside a file, which tells of it even in a folder that is synced as any other. */
function locked({ root, layout }: Folder, path: string, write: () => void): Promise<void> {
  const lock = join(root, `${path}.lock`);
  const isPlain = layout.capOf(layout.nameOf(path)) === undefined;
  return isPlain && existsSync(lock) ? withFileLock(lock, write) : layout.locked(path, write);
}

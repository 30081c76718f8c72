import { chmodSync, lchownSync, lstatSync, mkdirSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { dirname } from "node:path";
import { bestEffort, ColonyMemoryError, fileError, systemCode } from "../errors.js";
import type { Destination } from "./destinations.js";
import { removeIfEmpty } from "./paths.js";
import { removeSideFiles, settle } from "./sqlite.js";
import { clearLeftovers, flush, stagedIn, stagedName, stageFile } from "./staging.js";
import { databaseInUse, isStillAs, type Refused, refusalOf, type Step, type WritePlan } from "./writes.js";

export interface ApplyOptions {
  /** Wraps the last look at a file and its replacement, such as in a runtime's lock. */
  around?: ((name: string, write: () => void, staged: string | undefined) => Promise<void> | void) | undefined;
  progress?: (step: string) => void;
}

export interface Applied {
  written: string[];
  deleted: string[];
  /** The plan's too. */
  refused: Refused[];
}

/**
 * Stages every file, has them all on the disk, and then renames each into place, if that place is as the plan found
 * it. So a kill leaves each file whole, old or new, and a full disk changes none. A step that fails is refused alone.
 */
export async function applyWrites(plan: WritePlan, { around, progress }: ApplyOptions = {}): Promise<Applied> {
  const applied: Applied = { written: [], deleted: [], refused: [...plan.refused] };
  const folders = new Folders(plan);
  const staged = new Map<Step, string>();
  const ready: Step[] = [];
  clearLeftovers(plan.folders.flatMap(stagedIn));
  try {
    for (const [index, step] of plan.steps.entries()) {
      progress?.(`Writing file ${index + 1} of ${plan.steps.length}`);
      try {
        folders.make(step.folder);
        if (step.action.kind === "file" || step.action.kind === "link") staged.set(step, stagedName(step.path));
        stage(step, staged.get(step) ?? "");
        ready.push(step);
      } catch (error) {
        if (systemCode(error) === "ENOSPC" || systemCode(error) === "EDQUOT") throw nothingWritten(step.path, error);
        applied.refused.push(refusalOf(step.name, error));
      }
    }
    const files = ready.flatMap((step) => (step.action.kind === "file" ? (staged.get(step) ?? []) : []));
    await flush(files).catch((error: unknown) => Promise.reject(nothingWritten(plan.root, error)));

    for (const step of ready.sort((left, right) => ORDER[left.action.kind] - ORDER[right.action.kind])) {
      try {
        const put = (): void => commit(step, staged.get(step) ?? "");
        if ("isDatabase" in step.action && step.action.isDatabase) await replaceDatabase(step, staged.get(step));
        else if (around) await around(step.name, put, staged.get(step));
        else put();
        staged.delete(step);
        if (step.action.kind === "delete") removeIfEmpty(step.folder.path, plan.root);
        if (step.action.kind !== "folder")
          applied[step.action.kind === "delete" ? "deleted" : "written"].push(step.name);
      } catch (error) {
        applied.refused.push(refusalOf(step.name, error));
      }
    }
  } finally {
    for (const path of staged.values()) bestEffort(() => rmSync(path));
  }
  // Some network and shared file systems cannot sync a folder.
  await flush([...new Set([...ready.map(({ path }) => dirname(path)), ...folders.changed])]).catch(() => undefined);
  return applied;
}

/** A renamed file has its new name before it loses the old. A folder's mode comes last, as it may forbid writing. */
const ORDER = { file: 0, mode: 0, link: 1, delete: 2, folder: 3 };

/** Makes the folders that a plan lacks, each once. */
class Folders {
  /** Those that gained a folder. */
  readonly changed = new Set<string>();
  readonly #made = new Set<string>();
  readonly #modes = new Map<string, number | undefined>();

  constructor({ steps }: WritePlan) {
    for (const { action, path } of steps) if (action.kind === "folder") this.#modes.set(path, action.mode);
  }

  make({ path, exists, owner, parent }: Destination): void {
    if (exists || this.#made.has(path)) return;
    if (parent) this.make(parent);
    try {
      mkdirSync(path, { mode: (this.#modes.get(path) ?? 0o777) | 0o700 });
      if (owner) bestEffort(() => lchownSync(path, owner.uid, owner.gid));
    } catch (error) {
      if (systemCode(error) !== "EEXIST" || !lstatSync(path).isDirectory()) throw error;
    }
    this.#made.add(path);
    this.changed.add(dirname(path));
  }
}

function stage({ action, folder: { owner } }: Step, staged: string): void {
  if (action.kind === "file") stageFile(staged, action.bytes.pieces, action);
  if (action.kind !== "link") return;
  symlinkSync(action.target, staged);
  if (owner) bestEffort(() => lchownSync(staged, owner.uid, owner.gid));
}

function commit(step: Step, staged: string): void {
  const { action, path } = step;
  if (action.kind !== "folder") checkStill(step);
  if (action.kind === "delete") rmSync(path);
  else if (action.kind === "file" || action.kind === "link") renameSync(staged, path);
  else if (action.mode !== undefined) chmodSync(path, action.mode);
}

function checkStill({ found, path }: Step): void {
  if (isStillAs(found, path)) return;
  const problem = "it changed meanwhile, or this disk takes another name, in other case or Unicode form, for the same.";
  throw new ColonyMemoryError("CONFLICT", problem);
}

/** The old database is first made whole by itself, so that a kill never parts it from a journal that it needs. */
async function replaceDatabase(step: Step, staged: string | undefined): Promise<void> {
  checkStill(step);
  if (!(await settle(step.path))) throw databaseInUse();
  removeSideFiles(step.path);
  if (staged) renameSync(staged, step.path);
  else rmSync(step.path);
}

function nothingWritten(path: string, error: unknown): ColonyMemoryError {
  const failure = fileError("write", path, error);
  return failure.retold(`${failure.message} No file was changed.`);
}

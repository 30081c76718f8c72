// A purge reaches what this machine keeps for sync, and through it the folder.
import { rmSync } from "node:fs";
import { sha256Of } from "../crypto/hash.js";
import { type Documents, documentsOf, type Texts, textsOf } from "../format/documents.js";
import { originOf } from "../format/origin.js";
import { findPurged, type Purge } from "../format/purges.js";
import { type LocalPurge, Redactor } from "../format/redact.js";
import type { Head, Repository } from "../repository/store.js";
import { isInBinaryForm } from "../text/binary-form.js";
import { Text } from "../text/text.js";
import { linesOf, withoutLines } from "../text/utf8.js";
import { type Files, filesWith, namesIn, without } from "./files.js";
import { statusPath } from "./source.js";
import { mapFiles, type State } from "./state.js";
import { eachStateFile } from "./state-file.js";
import { readStatus, writeStatus } from "./status.js";

/** With more different lines than this, a purged document is known only whole. */
const MAX_ERASED_LINES = 100_000;
const MAX_TRAILING_BYTES = 4096;

/** Erases from the state of every folder that syncs with the label. A damaged one is deleted. */
export async function purgeStates(repository: Repository, label: string, purge: LocalPurge): Promise<void> {
  const { dataDir, warn } = repository;
  await eachStateFile(repository, label, async (file, key) => {
    const state = await file.load();
    const status = readStatus(dataDir, key);
    // Its lists hold names.
    rmSync(statusPath(dataDir, key), { force: true });
    if (!state) return rmSync(file.folder, { recursive: true, force: true });
    const names = purge.namesAmong(new Set(namesIn(...versionsOf(state))));
    await file.save(withoutText(withoutNames(state, names), purge.text), { erase: true });
    if (names.length > 0) {
      const advice = "To keep a copy, move it away or exclude it first.";
      warn("SHRINK", `The next sync deletes the purged files from each machine's folder too. ${advice}`);
    }
    if (!status) return;
    const { equalAt, waiting, lastRun } = status;
    const error = lastRun.error && { ...lastRun.error, message: "The last sync failed. Run it again to see why." };
    const blank = { held: [], leftOut: [], lastRun: { at: lastRun.at, error, warnings: [] } };
    writeStatus(dataDir, key, { equalAt, waiting, ...blank });
  });
}

/** The state as the purges that it has not met would have left it. */
export function afterPurges(state: State, purges: Purge[]): State {
  // A folder that comes with a purged document may hold its only copy.
  const spared = state.base ? [] : purges.filter(({ documents }) => documents.length > 0).map(({ id }) => id);
  const met = [...new Set([...state.purges, ...spared])];
  let result: State = { ...state, purges: met };
  // One at a time, as a later purge saw the lines as the earlier ones left them.
  for (const purge of purges.filter(({ id }) => !met.includes(id))) {
    const seen = new Map<string, Text>();
    for (const { texts } of versionsOf(result)) {
      const fresh = new Map([...texts].filter(([name, text]) => !text.equals(seen.get(name))));
      for (const [name, text] of fresh) seen.set(name, text);
      for (const { names = [], text } of findPurged([purge], documentsOf(fresh))) {
        result = withoutText(withoutNames(result, [...names], fresh), text);
      }
    }
  }
  return withoutErased(result);
}

export function hasNewPurges(state: State, { purges }: Head): boolean {
  return purges.some(({ id }) => !state.purges.includes(id));
}

/** Copies of documents that were purged before this folder came to have them. They are neither sent nor deleted. */
export function purgedCopies(purges: Purge[], documents: Documents): string[] {
  const ofNames = purges.filter((purge) => purge.documents.length > 0);
  return findPurged(ofNames, documents).flatMap(({ names = [] }) => [...names]);
}

function versionsOf({ base, waiting, incoming }: State): Files[] {
  return [base, ...waiting.map(({ files }) => files), incoming].filter((files) => files !== undefined);
}

function withoutText(state: State, text: string | undefined): State {
  if (text === undefined) return state;
  const redactor = new Redactor({ text });
  const redact = (source: string): string => redactor.text(source);
  const redacted = mapFiles(state, (files) =>
    filesWith(textsOf((redactor.content(files) ?? files).documents), files.executable),
  );
  return {
    ...redacted,
    waiting: redacted.waiting.map(({ message, origin, ...version }) => ({
      ...version,
      message: message && redact(message),
      origin: originOf(origin, redact),
    })),
    heldHere: state.heldHere.map(redact),
    heldThere: state.heldThere.map(redact),
  };
}

/** Notes the lines of these documents: as `purged` has them, or else as any version does. */
function withoutNames(state: State, names: string[], purged?: Texts): State {
  const copies = purged ? [purged] : versionsOf(state).map(({ texts }) => texts);
  const erased = names.map((name): State["erased"][number] => {
    const lines = new Set<string>();
    for (const text of new Set(copies.flatMap((texts) => texts.get(name) ?? []))) {
      lines.add(hashOf(state, text));
      for (const line of linesOf(text)) {
        if (lines.size >= MAX_ERASED_LINES) break;
        lines.add(hashOf(state, line));
      }
    }
    return [hashOf(state, new Text(name)), [...lines]];
  });
  const isKept = (name: string): boolean => !names.includes(name);
  return withoutErased({
    ...state,
    base: state.base && without(state.base, names),
    heldHere: state.heldHere.filter(isKept),
    heldThere: state.heldThere.filter(isKept),
    erased: [...state.erased, ...erased],
  });
}

/** Of a purged document that was edited here, only the new lines stay. */
function withoutErased(state: State): State {
  if (state.erased.length === 0) return state;
  const erased = new Map<string, Set<string>>();
  for (const [name, lines] of state.erased) erased.set(name, new Set([...(erased.get(name) ?? []), ...lines]));
  const remainsOf = (text: Text, lines: Set<string>): Text | undefined => {
    const isErased = (part: Text): boolean => lines.has(hashOf(state, part));
    if (isErased(text)) return undefined;
    return isInBinaryForm(text) ? text : withoutLines(text, isErased);
  };
  const { waiting, incoming } = mapFiles(state, (files) => {
    const texts = new Map(files.texts);
    for (const [name, text] of files.texts) {
      const lines = erased.get(hashOf(state, new Text(name)));
      const remains = lines && remainsOf(text, lines);
      if (remains?.size) texts.set(name, remains);
      else if (lines) texts.delete(name);
    }
    return filesWith(texts, files.executable);
  });
  return { ...state, waiting, incoming };
}

/** White space at the end does not count. */
function hashOf({ writer }: State, text: Text): string {
  const ending = text.part(text.size - MAX_TRAILING_BYTES).toString();
  const spaces = Buffer.byteLength(ending.slice(ending.trimEnd().length));
  return sha256Of([writer, ...text.part(0, text.size - spaces).pieces]).slice(0, 12);
}

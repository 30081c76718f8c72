// Which sources `init` protects: those it protected before, those in the vault, those found here, and one added.
import { existsSync, statSync } from "node:fs";
import { basename } from "node:path";
import type { Source } from "../../config/sources.js";
import { invalidArguments, quote, type Warn } from "../../errors.js";
import { pathWithin, realLocation } from "../../files/paths.js";
import { storedLabel } from "../../repository/label-name.js";
import { findSources } from "../sources.js";
import { type Catalogue, sourcesListed, spareFolder } from "./catalogue.js";

export interface Choice {
  saved: Source[];
  catalogue: Catalogue;
  added: Source | undefined;
  /** Our own settings, secret and state, which no added folder may hold. */
  ownFolders: string[];
}

const sameFolder = (left: Source, right: Source): boolean => realLocation(left.dir) === realLocation(right.dir);

export function addedSource(dir: string, label: string | undefined, warn: Warn): Source {
  if (!statSync(dir, { throwIfNoEntry: false })?.isDirectory()) {
    throw invalidArguments(`--add takes a folder, and ${quote(dir)} is none. Check the path, or create it.`);
  }
  return { label: storedLabel(label ?? basename(dir), "write", warn), dir };
}

export function chooseSources({ saved, catalogue, added, ownFolders }: Choice, warn: Warn): Source[] {
  const found = findSources();
  const holdsOurs = ({ runtime, dir }: Source): boolean =>
    !runtime && ownFolders.some((own) => own === dir || pathWithin(dir, own));
  // Two folders of one name must not be merged by accident, so only one that is gone or makeshift gives its label up.
  const givesWay = (source: Source): boolean =>
    !source.runtime &&
    source.label === added?.label &&
    (sameFolder(source, added) || !existsSync(source.dir) || source.dir === spareFolder(source.label));
  const chosen = saved.filter((source) => !givesWay(source));
  const has = (label: string): boolean => chosen.some((source) => source.label === label);

  const elsewhere = new Map([...catalogue].filter(([label]) => !has(label)));
  if (added && elsewhere.get(added.label)?.runtime === undefined) elsewhere.delete(added.label);
  for (const source of sourcesListed(elsewhere, warn)) {
    if (!holdsOurs(source) && !chosen.some((other) => sameFolder(other, source))) chosen.push(source);
    else warn("NO_MATCH", `The source ${quote(source.label)} is not brought here, as ${quote(source.dir)} is in use.`);
  }
  for (const source of found.filter((one) => !chosen.some((other) => sameFolder(one, other)))) {
    // A second home of the same runtime, or an agent with a profile's name, must not share a memory.
    let label = source.label;
    for (let number = 2; has(label) || catalogue.has(label); number++) label = `${source.label}-${number}`;
    chosen.push({ ...source, label });
  }
  if (!added) return chosen;

  const rival = chosen.find((source) => source.label === added.label || sameFolder(source, added));
  if (rival) {
    const problem = `The source ${quote(rival.label)}, at ${quote(rival.dir)}, has that label or that folder already.`;
    throw invalidArguments(`${problem} Choose another.`);
  }
  if (holdsOurs(added)) {
    throw invalidArguments(`${quote(added.dir)} holds colony-memory's own secret or state. Add a folder within it.`);
  }
  return [...chosen, { ...saved.find(({ label }) => label === added.label), ...added }];
}

// One file that both sides changed, merged in the way that suits its kind.
import { bytesOf, documentOf, isInBinaryForm } from "../binary-form.js";
import { Text } from "../text.js";
import { mergeJson } from "./json.js";
import { keepBoth } from "./keep-both.js";
import { byLines, inPlainForm, MAX_MERGED_ITEMS } from "./lines.js";
import { mergeProse } from "./prose.js";
import { changer, type Items, mapThree, mergeIfApart, type Side, type Three } from "./regions.js";

export type Kind = "prose" | "entries" | "records" | "json" | "code";

export interface MergedFile {
  document: string;
  /** The side whose version the result does not fully hold. */
  lost?: Side;
}

export interface FileOptions {
  /** Hermes's memory file, even while it has a single entry. */
  hasEntries?: boolean;
  /** The two sides have no common past. Then the vault's version wins a conflict. */
  unrelated?: boolean;
}

export const ENTRY_SEPARATOR = "\n§\n";

/** So much of a file's start tells its kind. */
const TELLING_BYTES = 1024 * 1024;
const PROSE = /\.(md|markdown|mdx|mdc|txt|text|rst|org|adoc|log|csv|tsv)$/i;
const BARE_NAME = /(^|\/)(?!\w*file$)[^./]+$/i;

export function kindOf(name: string, texts: Text[], hasEntries = false): Kind {
  const hasSeparator = (text: Text): boolean => /\n§\r?\n/.test(text.part(0, TELLING_BYTES).toString());
  if (hasEntries || (/\.md$/i.test(name) && texts.some(hasSeparator))) return "entries";
  if (/\.(jsonl|ndjson)$/i.test(name)) return "records";
  if (/\.json$/i.test(name)) return "json";
  return PROSE.test(name) || (BARE_NAME.test(name) && !texts.some((text) => text.startsWith("#!"))) ? "prose" : "code";
}

export function mergeAs(kind: Kind, documents: Three<string>, options: FileOptions): MergedFile {
  const changed = changer(documents);
  if (changed !== "both") return { document: documents[changed] };
  const [winner, loser] = winnerAndLoser(options);
  let lost: Side | undefined;
  const choose = <T>(values: Three<T>): T => {
    lost = loser;
    return values[winner];
  };
  const mergeable = !options.unrelated || (kind !== "json" && kind !== "code");
  const merged = mergeable ? asText(documents, kind, (texts) => mergePlain(texts, kind, choose)) : undefined;
  const document = merged ?? choose(documents);
  return lost ? { document, lost } : { document };
}

export const winnerAndLoser = ({ unrelated }: FileOptions): [Side, Side] =>
  unrelated ? ["theirs", "ours"] : ["ours", "theirs"];

function asText(
  documents: Three<string>,
  kind: Kind,
  merge: (plain: Three<string>) => string | undefined,
): string | undefined {
  const allUtf8 = Object.values(documents).every((document) => !isInBinaryForm(new Text(document)));
  if (!allUtf8 && kind !== "prose" && kind !== "records") return undefined;
  // Notes with a stray byte still have lines. Latin-1 maps bytes to characters one to one.
  const texts = allUtf8 ? documents : mapThree(documents, (document) => bytesOf(document).toString("latin1"));
  if (Object.values(texts).some((text) => text.includes("\0"))) return undefined;
  const merged = inPlainForm(texts, merge);
  return allUtf8 || merged === undefined ? merged : documentOf(Buffer.from(merged, "latin1"));
}

function mergePlain(texts: Three<string>, kind: Kind, choose: <T>(values: Three<T>) => T): string | undefined {
  switch (kind) {
    case "prose":
      return mergeProse(texts, choose);
    case "entries":
      return mergeEntries(texts);
    case "records":
      return byLines(texts, (lines) => keepBoth(lines, "records"));
    case "json":
      return mergeJson(texts, choose);
    case "code":
      return byLines(texts, mergeIfApart);
  }
}

/** Hermes edits only a file that survives its own split and join, so entries are stripped as it strips them. */
function mergeEntries(texts: Three<string>): string | undefined {
  const split = mapThree(texts, (text) => text.split(ENTRY_SEPARATOR, MAX_MERGED_ITEMS + 1));
  if (Object.values(split).some((entries) => entries.length > MAX_MERGED_ITEMS)) return undefined;
  const entries = mapThree(split, (list): Items => list.map((entry) => entry.trim()).filter(Boolean));
  const merged = keepBoth(entries, "records");
  return merged.length === 0 ? "" : `${merged.join(ENTRY_SEPARATOR)}\n`;
}

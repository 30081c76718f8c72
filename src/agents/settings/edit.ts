// Our entries in a runtime's settings: putting them in, taking them out, and seeing that they are there.
import { isUtf8 } from "node:buffer";
import { readFileSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { parse as parseToml } from "smol-toml";
import { bestEffort, ColonyMemoryError, ifPresent } from "../../errors.js";
import type { JsonObject } from "../../format/json.js";
import { JsonDocument, type SettingsDocument, type Value } from "./json.js";
import { yamlDocument } from "./yaml.js";

interface Member {
  key: string[];
  value: Value;
}

interface Item {
  list: string[];
  item: Value;
  /** Undefined for somebody else's item. Ours are current if they give what `item` gives. */
  identify(item: unknown): string | undefined;
}

export type Entry = Member | Item;

export interface SettingsEdit {
  path: string;
  syntax: keyof typeof DOCUMENTS;
  entries: Entry[];
  /** They stay when the hooks are removed. */
  outlastsHooks?: boolean;
}

const DOCUMENTS = {
  json: (text: string): SettingsDocument => new JsonDocument(text, "json"),
  json5: (text: string): SettingsDocument => new JsonDocument(text, "json5"),
  yaml: yamlDocument,
};
const HOOK_EVENTS = { SessionStart: "session-start", Stop: "turn-end" };
const HOOK_TIMEOUT_SECONDS = 30;
const BOM = "\ufeff";

export function listed(list: string[], name: string): Entry {
  return { list, item: name, identify: (item) => (item === name ? name : undefined) };
}

/** Claude Code and Codex declare their hooks in one shape. `spell` gives the members that make a hook run these words. */
export function commandHooks(runtime: string, launcher: string[], spell: (words: string[]) => object): Entry[] {
  return Object.entries(HOOK_EVENTS).map(([name, event]) => ({
    list: ["hooks", name],
    item: {
      hooks: [{ type: "command", ...spell([...launcher, "hook", event, runtime]), timeout: HOOK_TIMEOUT_SECONDS }],
    },
    identify(group) {
      const [hook, another] = Object.values(objectAt(group, "hooks"));
      const line = [objectAt(hook).command, objectAt(hook).args ?? []].flat().join(" ");
      return !another && line.includes("colony-memory") && line.endsWith(` hook ${event} ${runtime}`)
        ? line
        : undefined;
    },
  }));
}

/** For looking only. A file that is absent or does not parse sets nothing. */
export function settingsIn({ path, syntax }: { path: string; syntax: SettingsEdit["syntax"] | "toml" }): JsonObject {
  const read = (text: string): JsonObject => (syntax === "toml" ? parseToml(text) : DOCUMENTS[syntax](text).value());
  return bestEffort(() => read(textOf(path).replace(BOM, ""))) ?? {};
}

/** The file's new text, or undefined if it has the entries already. */
export function withEntries(edit: SettingsEdit): string | undefined {
  return edited(edit, (document, entry) => {
    if ("key" in entry) {
      if (!isDeepStrictEqual(valueAt(document, entry.key), entry.value)) put(document, entry.key, entry.value);
      return;
    }
    const ours = oursIn(document, entry);
    if (ours.length === 1 && ours[0]?.identity === entry.identify(entry.item)) return;
    for (const { index } of ours.reverse()) document.remove(entry.list, index);
    if (valueAt(document, entry.list) === undefined) put(document, entry.list, [entry.item]);
    else document.append(entry.list, entry.item);
  });
}

/** The file's new text, or undefined if it has none of them. */
export function withoutEntries(edit: SettingsEdit): string | undefined {
  return edited(edit, (document, entry) => {
    if ("key" in entry) {
      if (valueAt(document, entry.key) !== undefined) drop(document, entry.key);
      return;
    }
    const ours = oursIn(document, entry);
    for (const { index } of ours.reverse()) document.remove(entry.list, index);
    if (ours.length > 0 && isEmpty(valueAt(document, entry.list))) drop(document, entry.list);
  });
}

function edited(
  { path, syntax, entries }: SettingsEdit,
  change: (document: SettingsDocument, entry: Entry) => void,
): string | undefined {
  const text = textOf(path);
  const mark = text.startsWith(BOM) ? BOM : "";
  try {
    const document = DOCUMENTS[syntax](text.slice(mark.length));
    const before = document.value();
    for (const entry of entries) change(document, entry);
    if (isDeepStrictEqual(document.value(), before)) return undefined;
    const result = document.text();
    if (isDeepStrictEqual(DOCUMENTS[syntax](result).value(), document.value())) return mark + result;
  } catch {
    // A parser's message quotes the file, which holds keys.
  }
  throw unusable(path, `${syntax.toUpperCase()} of the shape that its runtime reads`);
}

function textOf(path: string): string {
  const bytes = ifPresent("read", path, () => readFileSync(path)) ?? Buffer.alloc(0);
  if (!isUtf8(bytes)) throw unusable(path, "UTF-8");
  return bytes.toString();
}

function unusable(path: string, expected: string): ColonyMemoryError {
  return new ColonyMemoryError("INVALID_CONFIG", `${JSON.stringify(path)} is not ${expected}, and is left as it is.`);
}

function valueAt(document: SettingsDocument, keys: string[]): unknown {
  return keys.reduce<unknown>((parent, key) => Object(parent)[key] ?? undefined, document.value());
}

const isEmpty = (value: unknown): boolean => Object.keys(value ?? {}).length === 0;

function oursIn(document: SettingsDocument, { list, identify }: Item): { index: number; identity: string }[] {
  const items = valueAt(document, list) ?? [];
  if (!Array.isArray(items)) throw new TypeError();
  return items.flatMap((item, index) => {
    const identity = identify(item);
    return identity === undefined ? [] : [{ index, identity }];
  });
}

/** Makes the objects that lead to it, too. */
function put(document: SettingsDocument, keys: string[], value: Value): void {
  const parent = keys.slice(0, -1);
  if (valueAt(document, parent) === undefined) put(document, parent, { [keys.at(-1) ?? ""]: value });
  else document.set(keys, value);
}

/** Removes the objects that it leaves empty, too. */
function drop(document: SettingsDocument, keys: string[]): void {
  const parent = keys.slice(0, -1);
  document.remove(parent, keys.at(-1) ?? "");
  if (parent.length > 0 && isEmpty(valueAt(document, parent))) drop(document, parent);
}

export function objectAt(value: unknown, ...keys: string[]): JsonObject {
  const found = keys.reduce<unknown>((parent, key) => Object(parent)[key], value);
  return typeof found === "object" && found !== null ? (found as JsonObject) : {};
}

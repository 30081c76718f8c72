// JSON in plain form: objects by key and lists by element, written with the source's own digits and spacing.
// jsonc-parser reads it. Its `modify` would parse the whole text again for each edit, and write numbers anew.
import { bestEffort } from "../../errors.js";
import { type Child, indentationOf, indented, memberMeaning, parseValue, type Value } from "./json-value.js";
import { keepBoth } from "./keep-both.js";
import { byLines, trait } from "./lines.js";
import { changer, mapThree, mergeIfApart, type Side, type Three } from "./regions.js";

type Choose = <T>(values: Three<T>) => T;

/** Members that name an object. That two share another, such as `"done": false`, does not make them one. */
const NAMING_KEY = /^"(_?id|uuid|key|name|slug|title|text|path|url)"$/i;

const ABSENT: Value = { type: "null", meaning: "", source: "", children: [] };

/** `choose` settles two values for one key. */
export function mergeJson(texts: Three<string>, choose: Choose): string | undefined {
  const { base = ABSENT, ours, theirs } = parsedAlike(texts);
  if (ours && theirs) return `${mergeValues({ base, ours, theirs }, choose)}\n`;
  const merged = byLines(texts, mergeIfApart);
  const brokeIt = merged !== undefined && !parses(merged) && parses(texts.ours) && parses(texts.theirs);
  return brokeIt ? undefined : merged;
}

/** With one indentation, so that one side's values fit among the other's. */
function parsedAlike(texts: Three<string>): Three<Value | undefined> {
  const indentation = trait(texts, indentationOf) ?? "";
  return mapThree(texts, (text) => {
    const value = parseValue(text);
    const alike = value && indented(text, indentation);
    return alike === undefined || alike === text ? value : parseValue(alike);
  });
}

function parses(text: string): boolean {
  return bestEffort(() => JSON.parse(text)) !== undefined;
}

/** Empty for a value that is gone. */
function mergeValues(values: Three<Value>, choose: Choose): string {
  const { ours, theirs } = values;
  const changed = changer(mapThree(values, (value) => value.meaning));
  if (changed !== "both") return values[changed].source;
  if (ours === ABSENT || theirs === ABSENT) return ours.source + theirs.source;
  if (ours.type !== theirs.type || (ours.type !== "object" && ours.type !== "array")) return choose(values).source;
  const children = mapThree(values, (value) => (value.type === ours.type ? value.children : []));
  const merged = ours.type === "object" ? mergeMembers(children, choose) : mergeElements(children, choose);
  return written(merged, ours.children.length > 0 ? ours : theirs);
}

function mergeMembers(members: Three<Child[]>, choose: Choose): string[] {
  const keys = mapThree(members, (list) => list.map(({ key }) => key));
  const named = mapThree(members, byKey);
  return [...new Set([...keepBoth(keys, "records"), ...keys.theirs, ...keys.ours])].flatMap((key) => {
    const versions = mapThree(named, (map) => map.get(key));
    const source = mergeValues(mapThree(versions, valueIn), choose);
    return source === "" ? [] : (versions.ours ?? versions.theirs)?.label + source;
  });
}

function mergeElements(given: Three<Child[]>, choose: Choose): string[] {
  const elements = withEditsPaired(given);
  const named = mapThree(elements, byKey);
  const keys = mapThree(elements, (list) => list.map(({ key }) => key));
  return keepBoth(keys, "records").map((key) => {
    const values = mapThree(named, (map) => valueIn(map.get(key)));
    const inBoth = values.ours !== ABSENT && values.theirs !== ABSENT;
    return inBoth ? mergeValues(values, choose) : values.ours.source + values.theirs.source;
  });
}

/** An object that both sides edited gets its old key back, so that it is merged and not doubled. */
function withEditsPaired(elements: Three<Child[]>): Three<Child[]> {
  const edits = { ours: editsOf(elements.base, elements.ours), theirs: editsOf(elements.base, elements.theirs) };
  const paired = (side: Side): Child[] => {
    const inBoth = [...edits[side]].filter(([key]) => edits.ours.has(key) && edits.theirs.has(key));
    const oldKeys = new Map(inBoth.map(([key, element]) => [element, key]));
    return elements[side].map((element) => ({ ...element, key: oldKeys.get(element) ?? element.key }));
  };
  return { base: elements.base, ours: paired("ours"), theirs: paired("theirs") };
}

/** By the key of an object that is gone, the new one that has a naming member which only that one had. */
function editsOf(base: Child[], version: Child[]): Map<string, Child> {
  const membersOf = ({ value }: Child): string[] =>
    value.type === "object" ? value.children.filter(({ key }) => NAMING_KEY.test(key)).map(memberMeaning) : [];
  const [before, after] = [byKey(base), byKey(version)];
  const owners = new Map<string, string | undefined>();
  for (const element of base) {
    for (const member of membersOf(element)) owners.set(member, owners.has(member) ? undefined : element.key);
  }
  const edits = new Map<string, Child>();
  for (const element of version.filter(({ key }) => !before.has(key))) {
    const candidates = membersOf(element).map((member) => owners.get(member));
    const key = candidates.find((owner) => owner !== undefined && !after.has(owner) && !edits.has(owner));
    if (key !== undefined) edits.set(key, element);
  }
  return edits;
}

const byKey = (children: Child[]): Map<string, Child> => new Map(children.map((child) => [child.key, child]));

const valueIn = (child: Child | undefined): Value => child?.value ?? ABSENT;

/** Children between the brackets of `model`, spaced as its own are. */
function written(children: string[], { source, children: [first, second] }: Value): string {
  const [open, inner, close] = [source.charAt(0), source.slice(1, -1), source.slice(-1)];
  if (children.length === 0) return open + close;
  const lead = first?.gap ?? "";
  return open + lead + children.join(second?.gap ?? `,${lead}`) + inner.slice(inner.trimEnd().length) + close;
}

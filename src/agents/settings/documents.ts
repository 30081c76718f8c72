// A runtime's settings file, as a tree that keeps its comments and layout when it is edited.
import { JsonArrayNode, JsonObjectNode, JsonParser } from "@croct/json5-parser";
import { isScalar, parseDocument } from "yaml";
import { isObject, type JsonObject } from "../../format/json.js";

export type Value = string | number | boolean | Value[] | { [key: string]: Value };

/** Whatever holds the last key is there already. */
export interface SettingsDocument {
  value(): JsonObject;
  set(keys: string[], value: Value): void;
  append(keys: string[], item: Value): void;
  remove(keys: string[], last: string | number): void;
  text(): string;
}

/** The library does not escape a single quote within single quotes. */
const NEW_TEXT = { string: { quote: "double" } } as const;

export function json5Document(text: string): SettingsDocument {
  const { start, end } = JsonParser.parse(text.trim() ? text : "{}", JsonObjectNode).location;
  // An edit may drop what surrounds the object, so that is kept apart.
  const [head, tail] = [text.slice(0, start.index), text.slice(end.index)];
  const root = JsonParser.parse(text.slice(start.index, end.index).trim() || "{}", JsonObjectNode);
  const wasEmpty = root.properties.length === 0 && !text.includes("/");
  const objectAt = (keys: string[]): JsonObjectNode => keys.reduce((node, key) => node.get(key, JsonObjectNode), root);
  const listAt = (keys: string[]): JsonArrayNode => objectAt(keys.slice(0, -1)).get(keys.at(-1) ?? "", JsonArrayNode);
  return {
    value: () => root.toJSON(),
    set: (keys, value) => objectAt(keys.slice(0, -1)).set(keys.at(-1) ?? "", value),
    append: (keys, item) => listAt(keys).push(item),
    remove: (keys, last) => (typeof last === "number" ? listAt(keys).delete(last) : objectAt(keys).delete(last)),
    // New members follow the layout of the old ones, and with none would share a line.
    text: () => (wasEmpty ? `${JSON.stringify(root.toJSON(), null, 2)}\n` : head + root.toString(NEW_TEXT) + tail),
  };
}

export function jsonDocument(text: string): SettingsDocument {
  JSON.parse(text.trim() || "{}");
  return json5Document(text);
}

export function yamlDocument(text: string): SettingsDocument {
  // Every scalar stays the text that it was: Python reads `0755` and `no` otherwise than YAML 1.2 does.
  const document = parseDocument(text, { schema: "failsafe", merge: true });
  if (document.errors.length > 0) throw new SyntaxError();
  if (isScalar(document.contents) && !document.contents.value) document.contents = null;
  const value = (): JsonObject => {
    const whole: unknown = JSON.parse(JSON.stringify(document.toJS() ?? {}, (_, part) => (isNull(part) ? null : part)));
    if (!isObject(whole)) throw new SyntaxError();
    return whole;
  };
  const layout = { lineWidth: 0, flowCollectionPadding: false, indentSeq: !/^( *)[^\s#-].*:\r?\n\1- /m.test(text) };
  return {
    value,
    set: (keys, member) => document.setIn(keys, document.createNode(member)),
    append: (keys, item) => document.addIn(keys, document.createNode(item)),
    remove: (keys, last) => void document.deleteIn([...keys, last]),
    text: () => document.toString(layout).replace(/\r?\n/g, text.includes("\r\n") ? "\r\n" : "\n"),
  };
}

const isNull = (scalar: unknown): boolean => scalar === "" || scalar === "~" || scalar === "null";

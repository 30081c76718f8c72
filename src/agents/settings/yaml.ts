// YAML that keeps its comments, its quoting and its lists' indentation when it is edited.
import { isScalar, parseDocument } from "yaml";
import { isObject, type JsonObject } from "../../format/json.js";
import type { SettingsDocument } from "./json.js";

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

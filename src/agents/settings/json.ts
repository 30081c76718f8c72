// JSON and JSON5, edited by splicing the text, so that every other byte stays.
import {
  type AnyNode,
  type ArrayNode,
  type DocumentNode,
  evaluate,
  type ObjectNode,
  parse,
} from "@humanwhocodes/momoa";
import { isObject, type JsonObject } from "../../format/json.js";

export type Value = string | number | boolean | Value[] | { [key: string]: Value };

/** Whatever holds the last key is there already. Each method throws if the file has another shape. */
export interface SettingsDocument {
  value(): JsonObject;
  set(keys: string[], value: Value): void;
  append(keys: string[], item: Value): void;
  remove(keys: string[], last: string | number): void;
  text(): string;
}

type Container = ObjectNode | ArrayNode;

const startOf = ({ loc }: Pick<AnyNode, "loc">): number => loc.start.offset;
const endOf = ({ loc }: Pick<AnyNode, "loc">): number => loc.end.offset;
const partsOf = (node: Container) => (node.type === "Object" ? node.members : node.elements);

export class JsonDocument implements SettingsDocument {
  #text: string;

  constructor(
    text: string,
    private readonly mode: "json" | "json5",
  ) {
    this.#text = text.trim() ? text : "{}\n";
  }

  text(): string {
    return this.#text;
  }

  value(): JsonObject {
    const value = evaluate(this.#parsed());
    if (!isObject(value)) throw new TypeError();
    return value;
  }

  set(keys: string[], value: Value): void {
    const [object, key = ""] = [this.#container(keys.slice(0, -1)), keys.at(-1)];
    const member = memberOf(object, key);
    if (member) this.#splice(startOf(member.value), endOf(member.value), this.#written(value, this.#indentAt(member)));
    else this.#add(object, `${JSON.stringify(key)}: `, value);
  }

  append(keys: string[], item: Value): void {
    this.#add(this.#container(keys), "", item);
  }

  remove(keys: string[], last: string | number): void {
    const container = this.#container(keys);
    const part = typeof last === "number" ? partsOf(container)[last] : memberOf(container, last);
    if (!part) return;
    const [before, after] = [this.#commaBeside(part, -1), this.#commaBeside(part, 1)];
    if (after !== undefined) this.#splice(after, after + 1, "");
    this.#splice(this.#spaceBefore(startOf(part)), endOf(part), "");
    if (after === undefined && before !== undefined) this.#splice(before, before + 1, "");
  }

  /** After the last part, and after any comment on it. */
  #add(container: Container, prefix: string, value: Value): void {
    const [closing, last] = [endOf(container) - 1, partsOf(container).at(-1)];
    const outer = this.#indentAt(container);
    const isOneLine = last && container.loc.start.line === container.loc.end.line;
    const indent = last ? this.#indentAt(last) : outer + this.#step;
    const part = isOneLine
      ? ` ${prefix}${JSON.stringify(value)}`
      : this.#lineEnd + indent + prefix + this.#written(value, indent);
    const hasTrailingComma = last && this.#commaBeside(last, 1) !== undefined;
    const at = this.#spaceBefore(closing);
    const beforeClosing = !last && at === closing ? this.#lineEnd + outer : "";
    this.#splice(at, at, part + (hasTrailingComma ? "," : "") + beforeClosing);
    if (last && !hasTrailingComma) this.#splice(endOf(last), endOf(last), ",");
  }

  #parsed(): DocumentNode {
    return parse(this.#text, { mode: this.mode, tokens: true });
  }

  #container(keys: string[]): Container {
    const node = keys.reduce<AnyNode | undefined>((parent, key) => memberOf(parent, key)?.value, this.#parsed().body);
    if (node?.type !== "Object" && node?.type !== "Array") throw new TypeError();
    return node;
  }

  #commaBeside(part: AnyNode, side: -1 | 1): number | undefined {
    const tokens = this.#parsed().tokens?.filter(({ type }) => !type.endsWith("Comment")) ?? [];
    const next =
      side > 0
        ? tokens.find((token) => startOf(token) >= endOf(part))
        : tokens.findLast((token) => endOf(token) <= startOf(part));
    return next?.type === "Comma" ? startOf(next) : undefined;
  }

  #spaceBefore(offset: number): number {
    return this.#text.slice(0, offset).trimEnd().length;
  }

  #indentAt(node: AnyNode): string {
    return /^[ \t]*/.exec(this.#text.slice(this.#text.lastIndexOf("\n", startOf(node)) + 1))?.[0] ?? "";
  }

  get #step(): string {
    return /^[ \t]+(?=\S)/m.exec(this.#text)?.[0] ?? "  ";
  }

  get #lineEnd(): string {
    return this.#text.includes("\r\n") ? "\r\n" : "\n";
  }

  #written(value: Value, indent: string): string {
    return JSON.stringify(value, null, this.#step).replaceAll("\n", this.#lineEnd + indent);
  }

  #splice(start: number, end: number, text: string): void {
    this.#text = this.#text.slice(0, start) + text + this.#text.slice(end);
  }
}

/** Of two with one name, the last counts. */
function memberOf(node: AnyNode | undefined, key: string) {
  if (node?.type !== "Object") throw new TypeError();
  return node.members.findLast(({ name }) => (name.type === "String" ? name.value : name.name) === key);
}

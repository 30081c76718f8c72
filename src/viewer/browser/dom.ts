// The only way by which text enters the page: as text nodes and attribute values, never as markup.

export type Child = Node | string | false | null | undefined;
type Attributes = Record<string, string | number | undefined>;

/** Controls, marks that reorder text, and characters that hide it. */
const UNSEEN = /(?![\n\t])[\p{Cc}\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ufeff\u{e0000}-\u{e007f}]/gu;

export function visible(text: string): string {
  return text.replace(UNSEEN, (found) => `‹U+${found.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}›`);
}

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  classOrAttributes: string | Attributes = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const attributes = typeof classOrAttributes === "string" ? { class: classOrAttributes } : classOrAttributes;
  return fill(withAttributes(document.createElement(tag), attributes), ...children);
}

export function svg(tag: string, attributes: Attributes, ...children: Child[]): SVGElement {
  return fill(withAttributes(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes), ...children);
}

/** Replaces what `parent` holds. */
export function fill<Parent extends Element>(parent: Parent, ...children: Child[]): Parent {
  parent.replaceChildren(...children.flatMap((child) => (typeof child === "string" ? visible(child) : child || [])));
  return parent;
}

function withAttributes<Target extends Element>(target: Target, attributes: Attributes): Target {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined) target.setAttribute(name, visible(String(value)));
  }
  return target;
}

export function button(text: string, className: string, onClick: () => void): HTMLButtonElement {
  const result = element("button", { type: "button", class: className }, text);
  result.addEventListener("click", onClick);
  return result;
}

/** Fills `parent` with the first items, and a button for more. The others are not even made until then. */
export function paged<Parent extends HTMLElement>(parent: Parent, items: Iterable<HTMLElement>, size: number): Parent {
  const iterator = items[Symbol.iterator]();
  let next = iterator.next();
  const addPage = (): void => {
    for (let count = 0; count < size && !next.done; count++, next = iterator.next()) more.before(next.value);
    if (next.done) more.remove();
  };
  const more = button("Show more", "more", () => {
    // The keyboard goes on from the first new item.
    const first = next.done ? undefined : next.value;
    addPage();
    if (first && first.tabIndex < 0) first.tabIndex = -1;
    first?.focus({ preventScroll: true });
  });
  fill(parent, more);
  addPage();
  return parent;
}

/** `map`, but lazy. */
export function* each<Item, Result>(items: Iterable<Item>, make: (item: Item) => Result): Generator<Result> {
  for (const item of items) yield make(item);
}

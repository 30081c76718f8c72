/** What a terminal would obey rather than show: controls, and the marks that reorder text. */
const ACTIVE = /[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu;

const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;

/** Keeps line feeds and tabs. JSON stays valid. */
export function inertText(text: string): string {
  return text.replace(/\r\n/g, "\n").replace(ACTIVE, (found) => ("\n\t".includes(found) ? found : escaped(found)));
}

export function inertLine(text: string): string {
  return inertText(text).replaceAll("\n", "\\n").replaceAll("\t", " ");
}

// Tells texts that say the same from texts that are nearly the same, and so may contradict each other.
import { normalised } from "./fold.js";
import { stemsOf } from "./stems.js";

/** Not a sign, a path's slash, a leading dot, or anything between digits: those change what is said. */
const PUNCTUATION =
  /[.,;:!?…]+(?=[\s"'”’»)\]]|$)|(?<=\D)[,;]|[,;](?=\D)|["“”„«»¿¡()`。、—]|(?<=\p{L})[-–](?=\p{L})| [-–] (?!\d)/gu;
/** A path, a name in a program, a token or a unit, in which case matters. */
const CASE_MATTERS = /[/\\_]|\d.*[a-z].*\d|^\d*[kmg]b(?:ps)?$/i;
const NEGATION =
  /^(?:no|not|never|none|nor|without|cannot|(?:do|does|did|is|are|was|were|ca|wo|has|have|should|must)nt|nicht|nie|kein\w*|ne|pas|non|nunca|не|нет)$/;
/** What comes and goes with a negation: "likes" and "does not like", "always" and "never". */
const BESIDE_NEGATION =
  /^(?:do|does|did|is|are|was|were|can|will|has|have|should|must|with|always|longer|any|a|an|the)$/;
const NUMBER = /\d|^(?:zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|once|twice)$/;
/** Beyond this, a text is more than one statement. */
const MAX_WORDS = 40;

/** Equal for texts that differ only in case, spacing or punctuation. */
export function plainForm(text: string): string {
  const words = bareWords(text.normalize()).map((word) => (CASE_MATTERS.test(word) ? word : word.toLowerCase()));
  return words.join(" ") || text;
}

/** Texts that differ in numbers, in negations or in one name have an outline in common. */
export function outlinesOf(text: string): string[] {
  const spaced = normalised(text)
    .replace(/[不没]/g, "")
    .replace(/[\u3040-\u9fff]+/g, " $& ");
  const words = bareWords(spaced);
  if (words.length > MAX_WORDS) return [];
  const parts: { text: string; isName: boolean }[] = [];
  for (const word of words) {
    const lower = word.toLowerCase();
    if (NEGATION.test(lower) || BESIDE_NEGATION.test(lower)) continue;
    const isName = word !== lower || /\w[./@_]\w/.test(word);
    const [last, text] = [parts.at(-1), NUMBER.test(lower) ? "#" : stemsOf(word).join()];
    // A name may have several words, but the first word of all is capitalised in any case.
    if (isName && last?.isName && parts.length > 1) last.text += ` ${text}`;
    else parts.push({ text, isName });
  }
  const outline = (masked: number): string => parts.map(({ text }, at) => (at === masked ? "*" : text)).join(" ");
  const names =
    parts.length > 1 ? parts.flatMap(({ isName }, at) => (isName && (at > 0 || parts.length > 2) ? at : [])) : [];
  return parts.some(({ text }) => text !== "#") ? [-1, ...names].map(outline) : [];
}

function bareWords(text: string): string[] {
  return (
    text
      .replaceAll("，", ",")
      .replace(/[！？]/g, " ")
      .replace(PUNCTUATION, " ")
      .replace(/['‘’]/g, "")
      .match(/\S+/g) ?? []
  );
}

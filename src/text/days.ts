// Days as files and questions name them. A day is its ISO date, and a month is the start of one.

const MONTHS = "january february march april may june july august september october november december".split(" ");
const WEEKDAYS = "sunday monday tuesday wednesday thursday friday saturday".split(" ");
const DAY_MS = 86_400_000;
const ISO_DAY = /(?<!\d)((?:19|20)\d\d)([-_/.]?)(0[1-9]|1[0-2])\2(0[1-9]|[12]\d|3[01])(?!\d)/;
const MONTH = `(${MONTHS.map((name) => `${name.slice(0, 3)}(?:${name.slice(3)})?`).join("|")})\\b\\.?`;
const DAY = "(\\d{1,2})(?:st|nd|rd|th)?\\b";
const WRITTEN_DAY = new RegExp(
  `\\b(?:(in|of|during|last|this) |${DAY} (?:of )?)?${MONTH}(?: ${DAY})?(?:,? (\\d{4}))?`,
  "g",
);

/** The date in a name such as `memory/2025-03-04.md`. */
export function dayIn(text: string): string | undefined {
  const [, year, , month, day] = ISO_DAY.exec(text) ?? [];
  return year && `${year}-${month}-${day}`;
}

/** The words by which a question may name a day. */
export function wordsForDay(day: string): string {
  const date = new Date(day);
  // "May" is mostly the verb, so only `daysNamed` reads it as a month.
  return [day, MONTHS[date.getUTCMonth()]?.replace("may", ""), WEEKDAYS[date.getUTCDay()]].join(" ");
}

/** The days or months that a question names. One without a year is the latest that has begun. */
export function daysNamed(question: string, today: string): string[] {
  const text = question.toLowerCase();
  const ago = (days: number): string => new Date(Date.parse(today) - days * DAY_MS).toISOString().slice(0, 10);
  const span = (from: number, count: number): string[] => Array.from({ length: count }, (_, step) => ago(from + step));
  const sinceMonday = (new Date(today).getUTCDay() + 6) % 7;
  const relative: [RegExp, () => string[]][] = [
    [/\btoday\b/, () => [today]],
    [/\byesterday\b/, () => [ago(1)]],
    [/\bthis week\b/, () => span(0, sinceMonday + 1)],
    [/\blast week\b/, () => span(sinceMonday + 1, 7)],
    [/\bthis month\b/, () => [today.slice(0, 7)]],
    [/\blast month\b/, () => [ago(Number(today.slice(8))).slice(0, 7)]],
    [/\b\d{1,3} days ago\b/, () => [ago(Number(/(\d{1,3}) days ago/.exec(text)?.[1]))]],
  ];
  const days = relative.flatMap(([pattern, named]) => (pattern.test(text) ? named() : []));
  for (const [, preposition, before, name = "", after, year] of text.matchAll(WRITTEN_DAY)) {
    const day = before ?? after;
    if (!preposition && !day && !year) continue;
    const month = MONTHS.findIndex((whole) => whole.startsWith(name)) + 1;
    const rest = [month, ...(day ? [day] : [])].map((part) => `-${String(part).padStart(2, "0")}`).join("");
    const thisYear = Number(today.slice(0, 4));
    days.push(`${year ?? (thisYear + rest <= today ? thisYear : thisYear - 1)}${rest}`);
  }
  const typed = dayIn(text);
  return typed ? [...days, typed] : days;
}

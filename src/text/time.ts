import { invalidArguments, quote } from "../errors.js";

/** The first and the last millisecond that a time covers: a date is a whole day, and 12:17 a whole minute. */
export interface Span {
  start: number;
  end: number;
}

const SECONDS: [unit: RegExp, seconds: number][] = [
  [/^(s|secs?|seconds?)$/, 1],
  [/^(m|mins?|minutes?)$/, 60],
  [/^(h|hrs?|hours?)$/, 3600],
  [/^(d|days?)$/, 86_400],
  [/^(w|wks?|weeks?)$/, 7 * 86_400],
  [/^(mo|months?)$/, 30 * 86_400],
  [/^(y|yrs?|years?)$/, 365 * 86_400],
];
const ISO =
  /^(\d{4})([-/.]?)(\d\d)\2(\d\d)(?:[t ](\d\d)(?::?(\d\d)(?::?(\d\d)(?:[.,](\d+))?)?)? ?(z|utc|gmt|[+-]\d\d(?::?\d\d)?)?)?$/;
const FORMS = "Write 2026-06-01, 2026-06-01T14:30:00Z, 3h, 2 days ago, tuesday or last week.";

/** A time as people write it. Without a zone it is local. `argument` names it in an error. */
export async function parseTime(argument: string, given: string, now: Date): Promise<Span> {
  const trimmed = given.normalize("NFKC").trim().replace(/\s+/g, " ");
  const refusal = (problem: string): Error => invalidArguments(`${argument} ${quote(given)} ${problem}`);
  if (/^\d+ ?M\b/.test(trimmed)) throw refusal("is ambiguous. Write minutes or months.");
  if (/^\d\d?[-/.]\d\d?([-/.]\d\d(\d\d)?\b|$)/.test(trimmed)) {
    throw refusal(`is ambiguous: day and month come in either order. ${FORMS}`);
  }
  const text = trimmed.toLowerCase();
  const span = calendarTime(text) ?? timeAgo(text, now) ?? (await spokenTime(text, now));
  if (span === undefined || Number.isNaN(new Date(span.end).getTime())) throw refusal(`is not a time. ${FORMS}`);
  return span;
}

const moment = (time: number): Span => ({ start: time, end: time });
const dayOf = (time: Date): Span => ({
  start: new Date(time).setHours(0, 0, 0, 0),
  end: new Date(time).setHours(24, 0, 0, -1),
});

function calendarTime(text: string): Span | undefined {
  const parts = ISO.exec(text);
  if (!parts) return undefined;
  const [, year, , month, day, hour, minute, second, fraction, zone = ""] = parts;
  const date = `${year}-${month}-${day}`;
  // Date.parse would read 30 February as a day in March.
  if (new Date(date).getUTCDate() !== Number(day)) return moment(Number.NaN);
  if (hour === undefined) return dayOf(new Date(`${date}T12:00`));
  const offset = /^[a-z]/.test(zone) ? "Z" : zone && `${zone.slice(0, 3)}:${zone.slice(3).replace(":", "") || "00"}`;
  const filled = (sixty: string, thousand: string): number =>
    Date.parse(
      `${date}T${hour}:${minute ?? sixty}:${second ?? sixty}.${(fraction ?? thousand).padEnd(3, "0").slice(0, 3)}${offset}`,
    );
  return { start: filled("00", "000"), end: filled("59", "999") };
}

function timeAgo(text: string, now: Date): Span | undefined {
  const span = text.replace(/ ago$/, "").replace(/^an? /, "1 ");
  const part = /(\d+(?:\.\d+)?) ?([a-z]+) ?/gy;
  if (span === "" || span.replace(part, "") !== "") return undefined;
  let seconds = 0;
  for (const [, count, unit = ""] of span.matchAll(part)) {
    seconds += Number(count) * (SECONDS.find(([pattern]) => pattern.test(unit))?.[1] ?? Number.NaN);
  }
  return Number.isNaN(seconds) ? undefined : moment(now.getTime() - seconds * 1000);
}

/** "tuesday", "last week", "yesterday 3pm", "3 June", "23:00". What could be either is in the past. */
async function spokenTime(text: string, now: Date): Promise<Span | undefined> {
  const [found] = (await import("chrono-node/en")).casual.parse(text, now);
  if (found?.text !== text || found.end) return undefined;
  const { start: parts } = found;
  // Read as its whole day, "this morning" would take in what went wrong in the afternoon.
  if (/morning|afternoon|evening|night/.test(text) && !parts.isCertain("hour")) return undefined;
  const time = parts.date();
  if ((parts.isCertain("hour") ? time.getTime() : dayOf(time).start) > now.getTime()) {
    if (!parts.isCertain("month") && !parts.isCertain("weekday")) time.setDate(time.getDate() - 1);
    else if (parts.isCertain("weekday") && !parts.isCertain("day")) time.setDate(time.getDate() - 7);
    else if (!parts.isCertain("year")) time.setFullYear(time.getFullYear() - 1);
  }
  if (/^this (week|month|year)$/.test(text)) return { start: dayOf(time).start, end: now.getTime() };
  if (!parts.isCertain("day") && !parts.isCertain("weekday") && parts.isCertain("month") && !text.startsWith("last")) {
    const [year, month] = [time.getFullYear(), time.getMonth()];
    return { start: new Date(year, month).getTime(), end: new Date(year, month + 1).getTime() - 1 };
  }
  if (!parts.isCertain("hour")) return dayOf(time);
  return { start: time.getTime(), end: time.getTime() + (parts.isCertain("second") ? 0 : 59_999) };
}

import { ColonyMemoryError, invalidArguments, quote } from "../errors.js";
import type { Info, SnapshotStore } from "../repository/store.js";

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
const FORMS = "Write 2026-06-01, 2026-06-01T14:30:00Z, 3h or 2 days ago.";

/** The newest snapshot made at or before `at`. */
export async function snapshotAt(store: SnapshotStore, at: string, now: Date): Promise<string> {
  const time = parseTime(at, now);
  const history = await store.list();
  const found = history.find((info) => timeOf(info) <= time);
  if (found) return found.snapshot_id;
  const oldest = history.at(-1);
  const problem = `Label ${quote(store.label)} has no snapshot from ${new Date(time).toISOString()} or before.`;
  throw new ColonyMemoryError(
    "SnapshotNotFound",
    oldest ? `${problem} Its oldest is from ${oldest.created_at}.` : problem,
  );
}

/** `created_at` holds whole seconds. The id adds milliseconds, unless it was moved on to keep the order. */
function timeOf({ created_at, snapshot_id }: Info): number {
  const sameSecond = snapshot_id.startsWith(created_at.replace(/[-:Z]/g, ""));
  return Date.parse(created_at) + (sameSecond ? Number(snapshot_id.slice(15, 18)) : 0);
}

/** The last millisecond that `given` covers, so a bare date means the end of that day. Without a zone it is local. */
export function parseTime(given: string, now: Date): number {
  const trimmed = given.normalize("NFKC").trim().replace(/\s+/g, " ");
  if (/^\d+ ?M\b/.test(trimmed)) throw invalidArguments(`at ${quote(given)} is ambiguous. Write minutes or months.`);
  if (/^\d\d?[-/.]\d\d?[-/.]\d\d(\d\d)?\b/.test(trimmed)) {
    throw invalidArguments(`at ${quote(given)} is ambiguous: day and month come in either order. ${FORMS}`);
  }
  const text = trimmed.toLowerCase();
  const time = namedTime(text, now) ?? calendarTime(text) ?? timeAgo(text, now);
  if (time === undefined || Number.isNaN(new Date(time).getTime())) {
    throw invalidArguments(`at ${quote(given)} is not a time. ${FORMS}`);
  }
  return time;
}

function namedTime(text: string, now: Date): number | undefined {
  if (text === "now" || text === "today") return now.getTime();
  return text === "yesterday" ? new Date(now).setHours(0, 0, 0, -1) : undefined;
}

function calendarTime(text: string): number | undefined {
  const parts = ISO.exec(text);
  if (!parts) return undefined;
  const [, year, , month, day, hour, minute = "00", second = "00", fraction = "999", zone = ""] = parts;
  const date = `${year}-${month}-${day}`;
  // Date.parse would read 30 February as a day in March.
  if (new Date(date).getUTCDate() !== Number(day)) return Number.NaN;
  if (hour === undefined) return Date.parse(`${date}T23:59:59.999`);
  const offset = /^[a-z]/.test(zone) ? "Z" : zone && `${zone.slice(0, 3)}:${zone.slice(3).replace(":", "") || "00"}`;
  return Date.parse(`${date}T${hour}:${minute}:${second}.${fraction.padEnd(3, "0").slice(0, 3)}${offset}`);
}

function timeAgo(text: string, now: Date): number | undefined {
  const span = text.replace(/ ago$/, "").replace(/^an? /, "1 ");
  const part = /(\d+(?:\.\d+)?) ?([a-z]+) ?/gy;
  if (span === "" || span.replace(part, "") !== "") return undefined;
  let seconds = 0;
  for (const [, count, unit = ""] of span.matchAll(part)) {
    seconds += Number(count) * (SECONDS.find(([pattern]) => pattern.test(unit))?.[1] ?? Number.NaN);
  }
  return now.getTime() - seconds * 1000;
}

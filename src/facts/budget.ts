import type { FactSettings } from "../config/settings.js";
import { ColonyMemoryError } from "../errors.js";
import type { FactStore } from "./store.js";

const MINUTE_MS = 60_000;
const WINDOW_MINUTES = 60;
/** About what one of a request's items takes on its way to the answer, which tells of each. */
const ITEM_BYTES = 2000;

/** `subject` is how a message calls the value. */
export function checkSize({ settings }: FactStore, value: string, subject: string): void {
  const bytes = Buffer.byteLength(value);
  if (bytes <= settings.maxValueBytes) return;
  const problem = `${subject} has ${bytes} bytes, and a fact may have ${settings.maxValueBytes}.`;
  const advice = "Split it, back it up as a document, or raise COLONY_MEMORY_MAX_FACT_BYTES.";
  throw new ColonyMemoryError("BUDGET_EXCEEDED", `${problem} ${advice}`);
}

/** For the values of one request. */
export function checkSizes(store: FactStore, drafts: { value: string }[]): void {
  for (const [place, { value }] of drafts.entries()) {
    checkSize(store, value, drafts.length === 1 ? "value" : `items.${place}.value`);
  }
}

/** Counts writes against the last hour's budget. Call it while writing, so that a failed write costs nothing. */
export function spend(store: FactStore, writes: number): void {
  const { database, settings } = store;
  const now = store.now();
  const minute = Math.floor(now / MINUTE_MS);
  // Minutes still to come are from a clock that has since been put back.
  database.run("DELETE FROM budget WHERE minute <= ? OR minute > ?", minute - WINDOW_MINUTES, minute);
  const spent = database.rows<[number, number]>("SELECT minute, writes FROM budget ORDER BY minute");
  let excess = spent.reduce((total, [, count]) => total + count, writes) - settings.maxPerHour;
  if (excess <= 0) {
    const sql = "INSERT INTO budget VALUES (?, ?) ON CONFLICT DO UPDATE SET writes = writes + excluded.writes";
    database.run(sql, minute, writes);
    return;
  }
  for (const [when, count] of spent) {
    excess -= count;
    if (excess > 0) continue;
    const retryAfter = Math.ceil(((when + WINDOW_MINUTES) * MINUTE_MS - now) / 1000);
    throw overBudget(settings, "Wait", { retryable: true, retryAfter });
  }
  throw tooManyAtOnce(settings);
}

/** Needs no store, and so spares a huge request all further work. */
export async function checkCount(settings: FactSettings, writes: number): Promise<void> {
  if (writes > settings.maxPerHour) throw tooManyAtOnce(settings);
  const most = Math.floor((await import("node:v8")).getHeapStatistics().heap_size_limit / ITEM_BYTES);
  if (writes <= most) return;
  const problem = `There are ${writes} items, and this process has memory for ${most}.`;
  throw new ColonyMemoryError("INPUT_TOO_LARGE", `${problem} Send them in parts, or use memory-import.`);
}

const tooManyAtOnce = (settings: FactSettings): ColonyMemoryError => overBudget(settings, "Send fewer items");

function overBudget({ maxPerHour }: FactSettings, advice: string, details = {}): ColonyMemoryError {
  const problem = `This would pass ${maxPerHour} facts in an hour, so nothing was written.`;
  const message = `${problem} ${advice}, or raise COLONY_MEMORY_MAX_FACTS_PER_HOUR.`;
  return new ColonyMemoryError("BUDGET_EXCEEDED", message, details);
}

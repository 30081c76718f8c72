// Any JSON value in parts of a bounded size. Each part has the value's shape, and its texts and lists go on in the next.

/** The way to where a part starts: at each depth a place among the items or members, or an offset in a text. */
export type Cursor = number[];

interface Page {
  part: unknown;
  next?: Cursor;
}

/** A record's members up to this size, such as its id, stand in each of its parts. */
const SMALL_BYTES = 200;

const isRecord = (value: unknown): value is Record<string, unknown> => typeof value === "object" && value !== null;

/** A list always is: if it stood in each part, it would be joined to itself. */
const isLong = (value: unknown): boolean => Array.isArray(value) || jsonBytes(value, SMALL_BYTES) > SMALL_BYTES;

/** The size of a value's JSON, to a byte a member. Counting stops once it passes `enough`. */
export function jsonBytes(value: unknown, enough = Infinity): number {
  if (typeof value === "string" && value.length > enough) return value.length;
  if (!isRecord(value)) return Buffer.byteLength(JSON.stringify(value) ?? "null");
  let bytes = "{}".length;
  for (const key in value) {
    if (bytes > enough) break;
    bytes +=
      jsonBytes(value[key], enough - bytes) + ",".length + (Array.isArray(value) ? 0 : jsonBytes(key) + ":".length);
  }
  return bytes;
}

/** The longest start of a text, in whole characters, whose JSON fits. */
export function textWithin(text: string, bytes: number): string {
  let [length, used] = [0, '""'.length];
  for (const character of text) {
    used += jsonBytes(character) - '""'.length;
    if (used > bytes && length > 0) break;
    length += character.length;
  }
  return text.slice(0, length);
}

export class Pager {
  /** `map` is an object within the value whose keys are names, so that it is paged like a list. */
  constructor(private readonly map?: object) {}

  page(value: unknown, from: Cursor, budget: number): Page {
    if (typeof value === "string") {
      const [start = 0] = from;
      const part = textWithin(value.slice(start), budget);
      return start + part.length < value.length ? { part, next: [start + part.length] } : { part };
    }
    if (!isRecord(value)) return { part: value };
    return this.#isSequence(value) ? this.#sequence(value, from, budget) : this.#record(value, from, budget);
  }

  #isSequence(value: unknown): boolean {
    return Array.isArray(value) || value === this.map;
  }

  /** Whole items, unless one is too large for a part of its own. */
  #sequence(value: object, [first = 0, ...within]: Cursor, budget: number): Page {
    const taken: [string, unknown][] = [];
    const page = (next?: Cursor): Page => ({
      part: Array.isArray(value) ? taken.map(([, item]) => item) : Object.fromEntries(taken),
      next,
    });
    let room = budget - "[]".length;
    for (const [key, item] of Object.entries(value).slice(first)) {
      const place = first + taken.length;
      room -= ",".length + (Array.isArray(value) ? 0 : jsonBytes(key) + ":".length);
      const fits = jsonBytes(item, room) <= room;
      if (!fits && place > first) return page([place]);
      const resumed = place === first ? within : [];
      const { part, next }: Page = fits && resumed.length === 0 ? { part: item } : this.page(item, resumed, room);
      taken.push([key, part]);
      if (next !== undefined) return page([place, ...next]);
      room -= jsonBytes(part);
    }
    return page();
  }

  /** Its long members in turn. Those that are finished, or not yet begun, stand empty. */
  #record(value: Record<string, unknown>, [first = 0, ...within]: Cursor, budget: number): Page {
    const record = this.#emptied(value) as Record<string, unknown>;
    for (const [place, key] of Object.keys(value)
      .filter((name) => isLong(value[name]))
      .entries()) {
      if (place < first) continue;
      const room = budget - jsonBytes(record);
      const fits = jsonBytes(value[key], room) <= room;
      // With little room, a list's first item would be cut although a part of its own could hold it.
      const mayBegin = room > (typeof value[key] === "string" ? SMALL_BYTES : budget / 2);
      if (place > first && !fits && !mayBegin) return { part: record, next: [place] };
      const resumed = place === first ? within : [];
      const { part, next }: Page =
        fits && resumed.length === 0 ? { part: value[key] } : this.page(value[key], resumed, room);
      record[key] = part;
      if (next !== undefined) return { part: record, next: [place, ...next] };
    }
    return { part: record };
  }

  #emptied(value: unknown): unknown {
    if (!isRecord(value)) return "";
    if (this.#isSequence(value)) return Array.isArray(value) ? [] : {};
    return Object.fromEntries(
      Object.entries(value).map(([key, member]) => [key, isLong(member) ? this.#emptied(member) : member]),
    );
  }
}

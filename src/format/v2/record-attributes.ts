// A record states its modes and links whole, so that they outlive the removal of any other record by any release.
// Times would cost too much that way, so a record lists those that changed since the record that it names.
import {
  type Attributes,
  decodeAttributes,
  decodeTimes,
  encodeKinds,
  encodeTimes,
  kindsDigest,
  namedValues,
  type StoredAttributes,
  seconds,
} from "../attributes.js";
import { byCodePoint, isObject } from "../json.js";
import type { Description, Meta } from "./record.js";

/** What a record says of times, and the records before it as far as it builds on them. */
export interface TimeLog {
  tag: string;
  /** Every time, or those of the record before. */
  from: TimeLog | (() => Map<string, number>);
  changed: unknown;
}

interface RecordAttributes extends StoredAttributes {
  after?: string;
  changed?: [name: string, seconds: number | null][];
}

/** The random end of an id. */
const tagOf = ({ snapshot_id }: Meta): string => snapshot_id.slice(-6);

/** `texts` holds the documents as of this record. */
export function extendLog(
  log: TimeLog | undefined,
  { meta, attributes }: Description,
  texts: ReadonlyMap<string, unknown>,
): TimeLog | undefined {
  if (!isObject(attributes)) return undefined;
  const { after, times, changed } = attributes;
  if (after !== undefined) return { tag: tagOf(meta), from: log && log.tag === after ? log : () => new Map(), changed };
  const names = [...texts.keys()];
  return { tag: tagOf(meta), from: () => decodeTimes(names.sort(byCodePoint), times), changed };
}

function timesIn(log: TimeLog): Map<string, number> {
  const lists: unknown[] = [];
  let step: TimeLog["from"] = log;
  for (; typeof step !== "function"; step = step.from) lists.push(step.changed);
  const times = step();
  for (const [name, time] of lists.reverse().flatMap(namedValues)) {
    if (typeof time === "number") times.set(name, time);
    else times.delete(name);
  }
  return times;
}

export function readAttributes(
  { meta, signature, manifest, attributes }: Description,
  names: string[],
  log: TimeLog | undefined,
): Attributes | undefined {
  // Release 0.2.0 carries a signed manifest's attributes into format 2 within the manifest.
  if (!log) return signature && decodeAttributes(names, manifest?.attributes);
  const signed = manifest ? kindsDigest(manifest.attributes) : meta.attributes_sha256;
  return signature && signed !== kindsDigest(attributes)
    ? undefined
    : decodeAttributes(names, attributes, timesIn(log));
}

/** `log` is that of the record before, if this one builds on it. */
export function writeAttributes(names: string[], attributes: Attributes, log: TimeLog | undefined): RecordAttributes {
  const kinds = encodeKinds(names, attributes);
  const before = log && timesIn(log);
  const changed = names.flatMap((name): [string, number | null][] => {
    const time = seconds(attributes.get(name)?.mtime);
    return time === before?.get(name) ? [] : [[name, time ?? null]];
  });
  const isLong = changed.length > 4 && changed.length * 4 > names.length;
  return log && !isLong ? { ...kinds, after: log.tag, changed } : { ...kinds, times: encodeTimes(names, attributes) };
}

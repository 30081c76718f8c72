import { changesBetween, documentsOf } from "../../format/documents.js";
import { byCodePoint } from "../../format/json.js";
import type { Text } from "../../text/text.js";
import { type Listed, type ListOptions, passOver, type Visit } from "../store.js";
import { advance, type Difference } from "../walk.js";
import type { ChainStep, History } from "./history.js";

/** Past this many names in all, an entry's `doc_names` is made only when it is read. */
const MAX_HELD_NAMES = 2_000_000;

/** Newest first. Reads only the chains that hold the newest `limit`, and the one snapshot before them. */
export async function listV2(history: History, { limit = Infinity, lines }: ListOptions): Promise<Listed[]> {
  const listed: Listed[] = [];
  const texts = new Map<string, Text>();
  const flips: string[][] = [];
  let nameCount = 0;
  for await (const step of readableSteps(history, history.root.live.at(-limit - 1) ?? 0)) {
    const { before, after } = advanceBy(step, texts, listed.length > 0);
    const changes = changesBetween(before, after);
    const entry: Listed = { ...history.info(step, []), changes };
    if (lines?.ids.has(entry.snapshot_id)) entry.lines = lines.count(before, after);
    listed.push(entry);
    flips.push([...changes.added, ...changes.removed]);
    nameCount += texts.size;
  }
  const namesAt = namesFrom(flips);
  for (const [index, entry] of listed.entries()) {
    if (nameCount <= MAX_HELD_NAMES) entry.doc_names = namesAt(index);
    else Object.defineProperty(entry, "doc_names", { get: () => namesAt(index) });
  }
  return listed.reverse().slice(0, limit);
}

/** Where `texts` are as of the step before in the same chain, only its records' names can differ. */
function advanceBy({ replay, applied }: ChainStep, texts: Map<string, Text>, isCurrent: boolean): Difference {
  const names =
    isCurrent && !applied[0]?.base
      ? applied.flatMap(({ operations }) => operations.map(([name]) => name))
      : [...texts.keys(), ...replay.names()];
  return advance(texts, names, (name) => replay.text(name));
}

/** The sorted names of any entry, from those that come or go at each. Quickest when asked in order, either way. */
export function namesFrom(flips: string[][]): (index: number) => string[] {
  const all = [...new Set(flips.flat())].sort(byCodePoint);
  const places = new Map(all.map((name, place) => [name, place]));
  const present = new Uint8Array(all.length);
  let applied = 0;
  let names: string[] | undefined;
  return (index) => {
    while (applied !== index + 1) {
      for (const name of flips[applied > index ? --applied : applied++] ?? []) {
        const place = places.get(name) ?? 0;
        present[place] = present[place] ? 0 : 1;
        names = undefined;
      }
    }
    names ??= all.filter((_, place) => present[place]);
    return names;
  };
}

/**
 * Oldest first, and moves `texts` on. The root's hashes cover every pack, so the documents are not hashed once more
 * for each snapshot.
 */
export async function* walkV2(history: History, texts: Map<string, Text>): AsyncGenerator<Visit> {
  const documents = documentsOf(texts);
  const { keys, warn } = history.repository;
  const vouchedFor = new Set<string | undefined>();
  let isCurrent = false;
  let previous = -1;
  for await (const step of readableSteps(history, 0)) {
    const { seq, description } = step.record;
    // A trusted root covers its records' bytes too, so one signature of each signer is enough to check.
    const signer = description.signature?.key_id;
    try {
      if (!vouchedFor.has(signer)) await history.checkTrust(step);
    } catch (error) {
      passOver(error, warn);
      isCurrent = false;
      continue;
    }
    if (history.reading.trusted === true || !keys.signer) vouchedFor.add(signer);
    const difference = advanceBy(step, texts, isCurrent);
    yield { info: history.info(step, []), documents, afterGap: seq !== previous + 1, ...difference };
    isCurrent = true;
    previous = seq;
  }
}

/** Live snapshots from `from` on. A damaged chain is a warning, unless nothing at all can be read. */
async function* readableSteps(history: History, from: number): AsyncGenerator<ChainStep> {
  const chains = history.chains.filter((chain) => (chain.at(-1)?.last ?? 0) >= from);
  await history.fetch(chains.flat());
  let fault: unknown;
  let any = false;
  for (const chain of chains) {
    try {
      for await (const step of history.steps(chain)) {
        if (step.record.seq < from) continue;
        any = true;
        yield step;
      }
    } catch (error) {
      passOver(error, history.repository.warn);
      fault = error;
    }
  }
  if (fault && !any) throw fault;
}

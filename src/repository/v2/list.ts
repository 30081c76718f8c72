import { type Changes, changesBetween } from "../../format/documents.js";
import type { Text } from "../../format/v2/text.js";
import { type Listed, passOver, type Snapshot } from "../store.js";
import type { History, Step } from "./history.js";

/** Newest first. Reads only the chains that hold the newest `limit`, and the one snapshot before them. */
export async function listV2(history: History, limit = Infinity): Promise<Listed[]> {
  const from = history.root.live.at(-limit - 1) ?? 0;
  const listed: Listed[] = [];
  let before: ReadonlyMap<string, Text> = new Map();
  let names: string[] = [];
  for await (const step of readableSteps(history, from)) {
    const texts = step.replay.texts();
    const changes = realChanges(before, texts);
    if (changes.added.length + changes.removed.length > 0) names = step.replay.names();
    listed.push({ ...history.info(step, names), changes });
    before = texts;
  }
  return listed.reverse().slice(0, limit);
}

/** Oldest first. The root's hashes cover every pack, so the documents are not hashed once more for each snapshot. */
export async function* walkV2(history: History): AsyncGenerator<Snapshot> {
  const { keys, warn } = history.repository;
  const vouchedFor = new Set<string | undefined>();
  let names: string[] | undefined;
  let previous = -1;
  for await (const step of readableSteps(history, 0)) {
    const { seq, operations, description } = step.record;
    const sameNames = seq === previous + 1 && operations.every(([, kind]) => kind === "splice" || kind === "patch");
    if (!names || !sameNames) names = step.replay.names();
    const afterGap = seq !== previous + 1;
    previous = seq;
    // A trusted root covers its records' bytes too, so one signature of each signer is enough to check.
    const signer = description.signature?.key_id;
    try {
      if (!vouchedFor.has(signer)) await history.checkTrust(step);
      if (history.reading.trusted === true || !keys.signer) vouchedFor.add(signer);
      yield { info: history.info(step, names), documents: step.replay.documents(), afterGap };
    } catch (error) {
      passOver(error, warn);
    }
  }
}

/** Live snapshots from `from` on. A damaged chain is a warning, unless nothing at all can be read. */
async function* readableSteps(history: History, from: number): AsyncGenerator<Step> {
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

/** A document that was written again, as by a new base, may still be the same. */
function realChanges(before: ReadonlyMap<string, Text>, after: ReadonlyMap<string, Text>): Changes {
  const changes = changesBetween(before, after);
  const differs = (name: string): boolean => {
    const [old, now] = [before.get(name), after.get(name)];
    return !old || !now || old.size !== now.size || !old.bytes().equals(now.bytes());
  };
  return { ...changes, modified: changes.modified.filter(differs) };
}

import { hash } from "node:crypto";
import { outlinesOf, plainForm } from "../text/sameness.js";
import { chosenKey } from "./address.js";
import { eachCandidate } from "./candidates.js";
import { sweepExpired } from "./erase.js";
import type { Address, Fact } from "./fact.js";
import type { FactStore, Row } from "./store.js";
import { IS_NO_TWIN, joinTwin } from "./twins.js";
import { writeFact } from "./write.js";

const MAX_CONTRADICTIONS = 100;
const MAX_SIDES = 10;

/** What curation keeps of a fact, since all the values may not fit in memory. */
interface Sketch extends Address, Pick<Row, "slot" | "stamp">, Pick<Fact, "createdAt" | "place" | "anchor"> {
  isKeyChosen: boolean;
  /** A digest of its value's plain form. */
  saying: string;
  /** A digest of its value, if that only fills the slot that its key names. */
  filling: string | undefined;
}

export interface Curation {
  merges: { kept: Sketch; twins: Sketch[] }[];
  expired: Address[];
  anchored: Pick<Fact, "key" | "scope" | "anchor">[];
  /** Groups of facts that cannot all be true, it seems. */
  contradictions: Fact[][];
}

/** Sketches that have a text in common. */
class Groups {
  readonly #byDigest = new Map<string, Sketch[]>();

  add(text: string, sketch: Sketch): void {
    const name = digest(text);
    const group = this.#byDigest.get(name);
    if (group) group.push(sketch);
    else this.#byDigest.set(name, [sketch]);
  }

  get all(): Sketch[][] {
    return [...this.#byDigest.values()].filter((group) => group.length > 1);
  }
}

export function planCuration(store: FactStore): Curation {
  const now = store.now();
  const isOver = ({ expiresAt }: Fact): boolean => expiresAt !== undefined && expiresAt <= now;
  return store.index.reading(() => {
    const [alike, nearlyAlike] = [new Groups(), new Groups()];
    const expired: Address[] = [];
    const anchored: Sketch[] = [];
    for (const row of store.each(`WHERE ${IS_NO_TWIN} ORDER BY id`)) {
      const [fact] = store.readable([row]);
      if (fact && isOver(fact)) expired.push({ key: fact.key, scope: fact.scope });
      if (!fact || isOver(fact)) continue;
      const sketch = sketchOf(fact, row);
      const { scope, kind, anchor } = fact;
      if (anchor) anchored.push(sketch);
      if (fact.tier === "durable")
        alike.add(JSON.stringify([scope, kind, fact.private, anchor, sketch.saying]), sketch);
      for (const outline of outlinesOf(fact.value)) nearlyAlike.add(`${outline}\n${scope}`, sketch);
    }
    for (const guess of eachCandidate(store)) if (isOver(guess)) expired.push({ key: guess.key, scope: guess.scope });
    const merges = mergesOf(alike.all);
    const merged = new Set(merges.flatMap(({ twins }) => twins));
    const standing = (sketches: Sketch[]): Sketch[] => sketches.filter((sketch) => !merged.has(sketch));
    const contradictions = contradictionsAmong(store, nearlyAlike.all.map(standing));
    return { merges, expired, anchored: standing(anchored), contradictions };
  });
}

export function carryOut(store: FactStore, { merges }: Curation): void {
  sweepExpired(store);
  store.index.writing(() => {
    for (const { kept, twins } of merges) {
      const tags = tagsIfUnchanged(store, [kept, ...twins]);
      const fact = store.at(kept.slot)?.fact;
      if (!tags || !fact) continue;
      for (const twin of twins) joinTwin(store, twin, kept);
      // With its old time, so that it outvotes no change and no forgetting on another machine.
      if (tags.length > fact.tags.length) writeFact(store, { ...fact, tags }, fact.place);
    }
  });
}

function tagsIfUnchanged(store: FactStore, sketches: Sketch[]): string[] | undefined {
  const tags = new Set<string>();
  for (const { slot, stamp } of sketches) {
    const row = store.at(slot);
    if (!row?.fact || row.stamp !== stamp) return undefined;
    for (const tag of row.fact.tags) tags.add(tag);
  }
  return [...tags];
}

const digest = (text: string): string => hash("sha256", text, "binary");

function sketchOf(fact: Fact, { slot, stamp }: Row): Sketch {
  const { key, scope, value, createdAt, place, anchor } = fact;
  const isKeyChosen = chosenKey(fact) !== undefined;
  const isBare = /^\S+(?: \S+){0,2}$/.test(value) && !/[.!?。]$/.test(value);
  const filling = isKeyChosen && isBare ? digest(value) : undefined;
  return { key, scope, slot, stamp, createdAt, place, anchor, isKeyChosen, saying: digest(plainForm(value)), filling };
}

function mergesOf(groups: Sketch[][]): Curation["merges"] {
  return groups.flatMap((group) => {
    const [kept, ...twins] = group.sort(byPrecedence);
    // `user.city` and `office.city` may both be "New York", and are still two facts.
    const fillSlots = group.every(({ filling }) => filling && filling === kept?.filling);
    return kept && !fillSlots ? { kept, twins } : [];
  });
}

/** The same on every machine: a chosen key before a derived one, then the elder. */
function byPrecedence(one: Sketch, other: Sketch): number {
  const byKey = Number(other.isKeyChosen) - Number(one.isKeyChosen);
  return byKey || one.createdAt - other.createdAt || one.place - other.place || (one.key < other.key ? -1 : 1);
}

/** The smallest groups, each once. */
function contradictionsAmong(store: FactStore, nearlyAlike: Sketch[][]): Fact[][] {
  const differing = nearlyAlike.filter((group) => group.some(({ saying }) => saying !== group[0]?.saying));
  const groups = [...new Map(differing.map((group) => [digest(group.map(({ slot }) => slot).join()), group])).values()];
  if (groups.length > MAX_CONTRADICTIONS || groups.some((group) => group.length > MAX_SIDES)) {
    const shown = `the smallest ${MAX_CONTRADICTIONS} at most are listed, with ${MAX_SIDES} facts each at most`;
    store.warn("TRUNCATED", `Of ${groups.length} groups of facts that may contradict each other, ${shown}.`);
  }
  return groups
    .sort((a, b) => a.length - b.length)
    .slice(0, MAX_CONTRADICTIONS)
    .map((group) => group.slice(-MAX_SIDES).flatMap(({ slot }) => store.at(slot)?.fact ?? []));
}

import { outlinesOf, plainForm } from "../text/sameness.js";
import { allCandidates } from "./candidates.js";
import { sweepExpired } from "./erase.js";
import type { Fact } from "./fact.js";
import { chosenKey } from "./sealer.js";
import type { FactStore, Row } from "./store.js";
import { IS_NO_TWIN, joinTwin } from "./twins.js";
import { writeFact } from "./write.js";

type Whole = Row & { fact: Fact };

export interface Curation {
  merges: { kept: Whole; twins: Whole[] }[];
  expired: Fact[];
  anchored: Fact[];
  /** Groups of facts that cannot all be true, it seems. */
  contradictions: Fact[][];
}

export function planCuration(store: FactStore): Curation {
  const [rows, guesses] = store.index.reading(
    () => [store.select(`WHERE ${IS_NO_TWIN} ORDER BY id`), allCandidates(store)] as const,
  );
  const now = store.now();
  const isOver = ({ expiresAt }: Fact): boolean => expiresAt !== undefined && expiresAt <= now;
  const facts = store.readable(rows);
  const durable = rows.filter((row): row is Whole => row.fact?.tier === "durable");
  const merges = groupsOf(durable, ({ fact }) => [likenessOf(fact)])
    .filter((group) => !fillSlots(group.map(({ fact }) => fact)))
    .flatMap((group) => {
      const [kept, ...twins] = group.sort(byPrecedence);
      return kept ? { kept, twins } : [];
    });
  const merged = new Set(merges.flatMap(({ twins }) => twins.map(({ fact }) => fact)));
  const standing = facts.filter((fact) => !isOver(fact) && !merged.has(fact));
  return {
    merges,
    expired: [...facts, ...guesses].filter(isOver),
    anchored: standing.filter(({ anchor }) => anchor),
    contradictions: contradictionsAmong(standing),
  };
}

export function carryOut(store: FactStore, { merges }: Curation): void {
  sweepExpired(store);
  store.index.writing(() => {
    const isUnchanged = ({ slot, stamp }: Row): boolean => store.at(slot)?.stamp === stamp;
    for (const { kept, twins } of merges) {
      if (![kept, ...twins].every(isUnchanged)) continue;
      for (const twin of twins) joinTwin(store, twin, kept);
      const tags = new Set([kept, ...twins].flatMap(({ fact }) => fact.tags));
      // With its old time, so that it outvotes no change and no forgetting on another machine.
      if (tags.size > kept.fact.tags.length) writeFact(store, { ...kept.fact, tags: [...tags] }, kept.fact.place);
    }
  });
}

function likenessOf({ scope, kind, private: isPrivate, anchor, value }: Fact): string {
  return JSON.stringify([scope, kind, isPrivate, anchor, plainForm(value)]);
}

/** `user.city` and `office.city` may both be "New York", and are still two facts. */
function fillSlots(facts: Fact[]): boolean {
  const isBare = (value: string): boolean => /^\S+(?: \S+){0,2}$/.test(value) && !/[.!?。]$/.test(value);
  return facts.every((fact) => chosenKey(fact) && isBare(fact.value) && fact.value === facts[0]?.value);
}

/** The same on every machine: a chosen key before a derived one, then the elder. */
function byPrecedence({ fact: one }: Whole, { fact: other }: Whole): number {
  const byKey = Number(!chosenKey(one)) - Number(!chosenKey(other));
  return byKey || one.createdAt - other.createdAt || one.place - other.place || (one.key < other.key ? -1 : 1);
}

function contradictionsAmong(facts: Fact[]): Fact[][] {
  const groups = groupsOf(facts, ({ scope, value }) => outlinesOf(value).map((outline) => `${outline}\n${scope}`));
  const listed = new Set<string>();
  return groups.filter((group) => {
    const members = JSON.stringify([group[0]?.scope, ...group.map(({ key }) => key)]);
    if (listed.has(members)) return false;
    listed.add(members);
    const first = plainForm(group[0]?.value ?? "");
    return group.some(({ value }) => plainForm(value) !== first);
  });
}

/** Those that have a name in common with another. */
function groupsOf<Item>(items: Item[], namesOf: (item: Item) => string[]): Item[][] {
  const groups = new Map<string, Item[]>();
  for (const item of items) {
    for (const name of namesOf(item)) {
      const group = groups.get(name);
      if (group) group.push(item);
      else groups.set(name, [item]);
    }
  }
  return [...groups.values()].filter((group) => group.length > 1);
}

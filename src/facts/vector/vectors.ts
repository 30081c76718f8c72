import type { Fact } from "../fact.js";
import { hasSource } from "../ids.js";
import { readMeta, writeMeta } from "../schema.js";
import type { Scores } from "../scores.js";
import type { FactStore } from "../store.js";
import { chosenKey } from "../word-index.js";
import type { Model } from "./model.js";

const BATCH = 64;
/** How much meaning counts beside words, which score from 0 to 1. */
const MEANING_WEIGHT = 2;
/** The weight of each neighbour's similarity, from two before a fact to two after, as in a source words are credited. */
const NEIGHBOUR_WEIGHTS = [0.3, 0.3, 1, 0.3, 0.3];
const REACH = 2;
const ALL_WEIGHTS = NEIGHBOUR_WEIGHTS.reduce((total, weight) => total + weight);
/** Unrelated sentences come out below this. */
const MIN_SIMILARITY = 0.15;
const MISSING = "NOT EXISTS (SELECT 1 FROM vectors v WHERE v.id = f.id)";

/** Gives facts their vectors, a batch to a commit, for about `milliseconds`. Answers how many still lack one. */
export async function fillVectors(store: FactStore, model: Model, milliseconds: number): Promise<number> {
  const { database, sealer } = store;
  adopt(store, model);
  const deadline = performance.now() + milliseconds;
  for (let after = 0; ; ) {
    const rows = store.select(`WHERE id > ? AND ${MISSING} ORDER BY id LIMIT ${BATCH}`, after);
    if (rows.length === 0) return 0;
    if (performance.now() > deadline) return database.value(`SELECT count(*) FROM facts f WHERE ${MISSING}`) ?? 0;
    const made: [sealed: Buffer, id: number, slot: string, stamp: number][] = [];
    for (const { id, slot, stamp, fact } of rows) {
      after = id;
      if (fact) made.push([sealer.seal(quantise(await model.embed(textOf(fact))), binding(id)), id, slot, stamp]);
    }
    database.writing(() => {
      adopt(store, model);
      // Only for the version that was read: meanwhile it may have been rewritten or forgotten.
      const sql = "INSERT OR REPLACE INTO vectors SELECT id, ? FROM facts WHERE id = ? AND slot = ? AND stamp = ?";
      for (const parameters of made) database.run(sql, ...parameters);
    });
  }
}

/** How near each fact is to a query, blended with its neighbours in a source. */
export function meaningScores(store: FactStore, query: Float32Array): Scores {
  const ids: number[] = [];
  const similarities: number[] = [];
  for (const [id, sealed] of store.database.rows<[number, Buffer]>("SELECT id, sealed FROM vectors ORDER BY id")) {
    const bytes = store.sealer.open(sealed, binding(id));
    if (bytes?.length !== query.length) {
      store.warn("DAMAGED_FACT", "A fact's vector does not decrypt, so only its words can find it.");
      continue;
    }
    ids.push(id);
    similarities.push(cosine(query, new Int8Array(bytes.buffer, bytes.byteOffset, bytes.length)));
  }
  const scores: Scores = { ids: [], values: [] };
  for (const [index, id] of ids.entries()) {
    const own = similarities[index] ?? 0;
    const blend = NEIGHBOUR_WEIGHTS.reduce((total, weight, place) => {
      const other = index + place - REACH;
      const isNeighbour = hasSource(id) && Math.abs((ids[other] ?? 0) - id) <= REACH;
      return total + weight * (isNeighbour ? (similarities[other] ?? 0) : own);
    }, 0);
    if (blend / ALL_WEIGHTS <= MIN_SIMILARITY) continue;
    scores.ids.push(id);
    scores.values.push(MEANING_WEIGHT * (blend / ALL_WEIGHTS - MIN_SIMILARITY));
  }
  return scores;
}

function adopt({ database }: FactStore, model: Model): void {
  if (readMeta(database, "model") === model.id) return;
  database.writing(() => {
    database.run("DELETE FROM vectors");
    writeMeta(database, "model", model.id);
  });
}

/** The words of a key such as `user.time_zone` are often all that says what its value is. */
function textOf(fact: Fact): string {
  const words = chosenKey(fact)?.match(/[a-z]{3,}/gi);
  return words ? `${words.join(" ")}: ${fact.value}` : fact.value;
}

const binding = (id: number): string => `vector ${id}`;

/** A byte a dimension. The scale is not kept, since a cosine ignores it. */
function quantise(vector: Float32Array): Uint8Array {
  const largest = vector.reduce((most, part) => Math.max(most, Math.abs(part)), Number.MIN_VALUE);
  return new Uint8Array(Int8Array.from(vector, (part) => Math.round((part / largest) * 127)).buffer);
}

function cosine(unit: Float32Array, other: Int8Array): number {
  let product = 0;
  let squares = 0;
  for (let index = 0; index < unit.length; index++) {
    const part = other[index] ?? 0;
    product += part * (unit[index] ?? 0);
    squares += part * part;
  }
  return squares === 0 ? 0 : product / Math.sqrt(squares);
}

import type { Warn } from "../../errors.js";
import type { Database } from "../database.js";
import type { Corpus } from "../ranking/corpus.js";
import type { Scores } from "../ranking/scores.js";
import { isFromModel, openVector } from "./stored.js";

interface Opened {
  /** Its nonce, which differs for every vector that was ever stored. */
  version: number;
  parts: Int8Array;
  length: number;
}

/** Decrypting is most of a scan, so a long-lived process keeps what it has opened. */
export class Nearness {
  readonly #known = new Map<string, { database: Database; state: string; vectors: Map<number, Opened> }>();

  constructor(private readonly modelId: string) {}

  /** The cosine of each entry's vector with `query`, which has length 1. */
  of(corpus: Corpus, query: Float32Array, warn: Warn): Scores {
    const scores: Scores = { ids: [], values: [] };
    // Another process may have put another model's vectors there since they were filled in.
    if (!isFromModel(corpus, this.modelId)) return scores;
    for (const [id, { parts, length }] of this.#vectorsOf(corpus, warn)) {
      scores.ids.push(id);
      scores.values.push(product(query, parts) / length);
    }
    return scores;
  }

  /** By ascending id. */
  #vectorsOf(corpus: Corpus, warn: Warn): Map<number, Opened> {
    const { database } = corpus;
    const state = String(database.row("SELECT data_version, total_changes() FROM pragma_data_version"));
    const known = this.#known.get(database.path);
    if (known?.database === database && known.state === state) return known.vectors;
    const vectors = new Map<number, Opened>();
    for (const [id, sealed] of database.rows<[number, Buffer]>("SELECT id, sealed FROM vectors ORDER BY id")) {
      const version = sealed.length > 6 ? sealed.readIntBE(0, 6) : 0;
      const before = known?.vectors.get(id);
      const opened = before?.version === version ? before : open(openVector(corpus, id, sealed), version);
      if (opened) vectors.set(id, opened);
      else warn("DAMAGED_FACT", "A vector does not decrypt, so only words can find what it stands for.");
    }
    this.#known.set(database.path, { database, state, vectors });
    return vectors;
  }
}

function open(bytes: Buffer | null, version: number): Opened | undefined {
  if (!bytes) return undefined;
  const parts = new Int8Array(bytes.buffer, bytes.byteOffset, bytes.length);
  let squares = 0;
  for (let index = 0; index < parts.length; index++) squares += (parts[index] ?? 0) ** 2;
  return { version, parts, length: Math.sqrt(squares) || 1 };
}

function product(one: Float32Array, other: Int8Array): number {
  let sum = 0;
  for (let index = 0; index < other.length; index++) sum += (one[index] ?? 0) * (other[index] ?? 0);
  return sum;
}

import { bestEffort, type Warn } from "../../errors.js";
import type { Database } from "../database.js";
import type { Corpus } from "../ranking/corpus.js";
import type { Meaning } from "../ranking/meaning-scores.js";
import { type Embedding, fromBytes, lengthOf, product, tokenMatches } from "./embedding.js";
import { isFromModel, openVector, takeVector } from "./stored.js";

interface Opened {
  /** Its nonce, which differs for every vector that was ever stored. */
  version: number;
  embedding: Embedding;
  length: number;
}

/** Decrypting is most of a scan, so a long-lived process keeps what it has opened. */
export class Nearness {
  readonly #known = new Map<string, { database: Database; state: string; vectors: Map<number, Opened> }>();

  constructor(private readonly modelId: string) {}

  of(corpora: Corpus[], query: Embedding, warn: Warn): Meaning {
    // Another process may have put another model's vectors there since they were filled in.
    const all = corpora.flatMap((corpus) => (isFromModel(corpus, this.modelId) ? this.#vectorsOf(corpus, warn) : []));
    const [ids, values]: [number[], number[]] = [[], []];
    const queryLength = lengthOf(query.vector);
    for (const vectors of all) {
      vectors.forEach(({ embedding, length }, id) => {
        ids.push(id);
        values.push(product(query.vector, embedding.vector) / (queryLength * length));
      });
    }
    const byToken = (id: number): number[] => {
      const opened = all.find((vectors) => vectors.has(id))?.get(id);
      return opened ? tokenMatches(query, opened.embedding) : [];
    };
    return { whole: { ids, values }, byToken };
  }

  /** By ascending id. */
  #vectorsOf(corpus: Corpus, warn: Warn): Map<number, Opened> {
    const { database } = corpus;
    const state = String(database.row("SELECT data_version, total_changes() FROM pragma_data_version"));
    const known = this.#known.get(database.path);
    if (known?.database === database && known.state === state) return known.vectors;
    const vectors = new Map<number, Opened>();
    for (const [id, sealed] of database.each<[number, Buffer]>("id, sealed", "vectors", "ORDER BY id")) {
      const version = sealed.length > 6 ? sealed.readIntBE(0, 6) : 0;
      const before = known?.vectors.get(id);
      if (before?.version === version) {
        vectors.set(id, before);
        continue;
      }
      const bytes = openVector(corpus, id, sealed);
      if (bytes) {
        const embedding = fromBytes(bytes);
        vectors.set(id, { version, embedding, length: lengthOf(embedding.vector) });
        continue;
      }
      bestEffort(() => takeVector(corpus, id));
      warn(
        "DAMAGED_FACT",
        "A vector does not decrypt. Until the next recall makes it anew, only words find its entry.",
      );
    }
    this.#known.set(database.path, { database, state, vectors });
    return vectors;
  }
}

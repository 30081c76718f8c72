// The vectors in a database: sealed, and all from the one model that `meta` names.
import type { Corpus } from "../ranking/corpus.js";
import { readMeta, writeMeta } from "../schema.js";

type Place = Pick<Corpus, "database" | "sealer">;

const MODEL = "model";
/** Raise it whenever the same text would get other bytes, so that all are made anew. */
const FORMAT = 2;
const binding = (id: number): string => `vector ${id}`;

export function isFromModel({ database }: Place, modelId: string): boolean {
  return readMeta(database, MODEL) === `${FORMAT} ${modelId}`;
}

/** Drops the vectors of any other model. */
export function adoptModel(place: Place, modelId: string): void {
  if (isFromModel(place, modelId)) return;
  place.database.writing(() => {
    place.database.run("DELETE FROM vectors");
    writeMeta(place.database, MODEL, `${FORMAT} ${modelId}`);
  });
}

export function putVector({ database, sealer }: Place, id: number, vector: Uint8Array): void {
  database.run("INSERT OR REPLACE INTO vectors VALUES (?, ?)", id, sealer.seal(vector, binding(id)));
}

export function openVector({ sealer }: Place, id: number, sealed: Buffer): Buffer | null {
  return sealer.open(sealed, binding(id));
}

/** Removes it, and answers what it was. */
export function takeVector(place: Place, id: number): Buffer | null {
  const sealed = place.database.value<Buffer>("SELECT sealed FROM vectors WHERE id = ?", id);
  if (!sealed) return null;
  place.database.run("DELETE FROM vectors WHERE id = ?", id);
  return openVector(place, id, sealed);
}

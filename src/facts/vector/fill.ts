import { unescaped } from "../../text/fold.js";
import type { Corpus, Ranked } from "../ranking/corpus.js";
import { toBytes } from "./embedding.js";
import type { Model } from "./loaded.js";
import { adoptModel, putVector } from "./stored.js";

const BATCH = 16;
/** A vector's cost follows its text's length, and a memory has far more text in passages than in facts. */
const MAX_LENGTH = { facts: 2000, passages: 400 };
/** Sealing draws a new nonce, so this tells a row's versions apart. */
const VERSION = "hex(substr(sealed, 1, 12))";

/** Gives entries their vectors, a batch to a commit, for about `milliseconds`. Answers how many still lack one. */
export async function fillVectors(
  corpus: Corpus,
  model: Model,
  milliseconds: number,
  progress: (left: number) => void = () => undefined,
): Promise<number> {
  const { database, index, table } = corpus;
  adoptModel(corpus, model.id);
  const deadline = performance.now() + milliseconds;
  const count = (name: string): number => database.value<number>(`SELECT count(*) FROM ${name}`) ?? 0;
  const missing = `SELECT id, ${VERSION} FROM ${table} e WHERE id > ? AND NOT EXISTS (SELECT 1 FROM vectors v WHERE v.id = e.id)`;
  for (let after = 0, left = index.reading(() => count(table) - count("vectors")); left > 0; left -= BATCH) {
    if (performance.now() > deadline) return left;
    progress(left);
    const [versions, entries] = index.reading(() => {
      const rows = new Map(database.rows<[number, string]>(`${missing} ORDER BY id LIMIT ${BATCH}`, after));
      return [rows, corpus.read([...rows.keys()])] as const;
    });
    after = Math.max(after, ...versions.keys());
    const made = new Map<number, Uint8Array>();
    for (const [id, entry] of entries)
      made.set(id, toBytes(await model.embed(textOf(entry).slice(0, MAX_LENGTH[table]))));
    index.writing(() => {
      adoptModel(corpus, model.id);
      for (const [id, vector] of made) {
        // Meanwhile it may have been rewritten or forgotten.
        const version = database.value(`SELECT ${VERSION} FROM ${table} WHERE id = ?`, id);
        if (version === versions.get(id)) putVector(corpus, id, vector);
      }
    });
  }
  return 0;
}

/** Without the targets of links, which cost many tokens and say little. */
export function textOf({ title, value }: Pick<Ranked<unknown>, "title" | "value">): string {
  const prose = unescaped(value).replace(/\]\([^)\s]{0,2000}\)/g, "]");
  return title ? `${title}: ${prose}` : prose;
}

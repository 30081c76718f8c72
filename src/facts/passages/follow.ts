// Brings the index of passages to a snapshot, by the documents that differ.
import { type Documents, textsOf } from "../../format/documents.js";
import { passagesOf } from "../../text/passages.js";
import { chunksOf, type Text } from "../../text/text.js";
import { zeroFreeSpace } from "../free-space.js";
import { firstPassageId } from "../ids.js";
import type { Ranked } from "../ranking/corpus.js";
import { putVector, takeVector } from "../vector/stored.js";
import type { PassageCorpus } from "./corpus.js";

type Indexed = [number: number, name: string, content: string, passages: number];
/** By the text that they stand for. */
type Vectors = Map<string, Buffer>;

/** One transaction, so a kill leaves the index at the snapshot before. `version` names the snapshot's content. */
export function follow(corpus: PassageCorpus, version: string, documents: Documents): void {
  const { database, sealer, index } = corpus;
  const wanted = new Map(
    [...textsOf(documents)].map(([name, text]) => [
      sealer.hash("name", name),
      { name, text, content: sealer.hashOfChunks("check", chunksOf([text])) },
    ]),
  );
  const lostText = index.writing(() => {
    const vectors: Vectors = new Map();
    const indexed = database.rows<Indexed>("SELECT * FROM documents");
    const kept = new Set(indexed.flatMap(([, name, content]) => (wanted.get(name)?.content === content ? name : [])));
    for (const document of indexed) if (!kept.has(document[1])) remove(corpus, document, vectors);
    let number = database.value<number>("SELECT max(number) FROM documents") ?? 0;
    for (const [nameHash, { name, text, content }] of wanted) {
      if (kept.has(nameHash)) continue;
      const count = add(corpus, ++number, name, text, vectors);
      database.run("INSERT INTO documents VALUES (?, ?, ?, ?)", number, nameHash, content, count);
    }
    corpus.noteVersion(version);
    return kept.size < indexed.length;
  });
  // It may have been purged on another machine.
  if (lostText) zeroFreeSpace(database);
}

const textOf = ({ title, value }: Ranked<unknown>): string => `${title}\n${value}`;

function remove(corpus: PassageCorpus, [number, , , count]: Indexed, vectors: Vectors): void {
  const first = firstPassageId(number);
  for (const [id, entry] of corpus.withIds(Array.from({ length: count }, (_, place) => first + place))) {
    const vector = takeVector(corpus, id);
    if (vector) vectors.set(textOf(entry), vector);
    corpus.index.remove(id, entry);
  }
  corpus.database.run("DELETE FROM passages WHERE id >= ? AND id < ?", first, first + count);
  corpus.database.run("DELETE FROM documents WHERE number = ?", number);
}

/** Answers how many passages it has. One that was only moved keeps its vector. */
function add(corpus: PassageCorpus, number: number, name: string, text: Text, vectors: Vectors): number {
  let count = 0;
  for (const passage of passagesOf(text)) {
    const id = firstPassageId(number) + count++;
    const vector = vectors.get(textOf(corpus.add(id, { name, ...passage })));
    if (vector) putVector(corpus, id, vector);
  }
  return count;
}

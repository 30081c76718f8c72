// The index of one label's newest snapshot. It is a cache, sealed like the facts, and made anew whenever it is in doubt.
import { dayIn, wordsForDay } from "../../text/days.js";
import type { Passage } from "../../text/passages.js";
import { TERMS_VERSION } from "../../text/terms.js";
import { DamagedDatabase, type Database } from "../database.js";
import type { Corpus, Ranked, Size } from "../ranking/corpus.js";
import { META, POSTINGS, readMeta, SUMS, VECTORS, VECTORS_BY_ID, writeMeta } from "../schema.js";
import type { Sealer } from "../sealer.js";
import { WordIndex } from "../word-index.js";

/** Raise it whenever these tables or `passagesOf` change. */
const VERSION = 3;
const RULES = "rules";
const SNAPSHOT = "snapshot";
/** `name` and `content` are keyed hashes. */
const TABLES = [
  META,
  POSTINGS,
  SUMS,
  VECTORS,
  VECTORS_BY_ID,
  "TABLE documents (number INTEGER PRIMARY KEY, name TEXT NOT NULL, content TEXT NOT NULL, passages INTEGER NOT NULL)",
  "TABLE passages (id INTEGER PRIMARY KEY, sealed BLOB NOT NULL)",
  "INDEX passages_by_id ON passages (id)",
];

export interface FilePassage extends Passage {
  name: string;
}

export class PassageCorpus implements Corpus<FilePassage> {
  readonly table = "passages";
  readonly index: WordIndex;

  constructor(
    readonly database: Database,
    readonly sealer: Sealer,
  ) {
    this.index = new WordIndex(database, sealer, () => this.#giveUp());
    const rules = sealer.hash("check", `passages ${VERSION} ${TERMS_VERSION}`);
    const isNew = (): boolean => !database.value("SELECT 1 FROM sqlite_schema");
    if (isNew()) {
      database.writing(() => {
        if (!isNew()) return;
        for (const table of TABLES) database.exec(`CREATE ${table}`);
        writeMeta(database, RULES, rules);
      });
    }
    if (readMeta(database, RULES) !== rules) this.#giveUp();
  }

  /** Whether it holds that version of the label, or any if none is given. */
  isAt(version?: string): boolean {
    const held = readMeta(this.database, SNAPSHOT);
    return version === undefined ? held !== undefined : held === this.sealer.hash("check", version);
  }

  noteVersion(version: string): void {
    writeMeta(this.database, SNAPSHOT, this.sealer.hash("check", version));
  }

  /** Only the snapshot can mend it, so this tells the caller to start afresh. */
  #giveUp(): never {
    throw new DamagedDatabase(this.database.path);
  }

  size(): Size {
    const [entries = 0, sources = 0] =
      this.database.row<number[]>("SELECT total(passages), count(*) FROM documents") ?? [];
    if (entries !== this.database.value("SELECT count(*) FROM passages")) this.#giveUp();
    return { entries, sources };
  }

  admit(ids: number[]): [place: number, id: number, bytes: number][] {
    // No passage is long enough for its length to count.
    return this.database.rows(
      "SELECT key, p.id, 0 FROM json_each(?) CROSS JOIN passages p ON p.id = value",
      JSON.stringify(ids),
    );
  }

  read(ids: number[]): Map<number, Ranked<FilePassage>> {
    return new Map(this.withIds(ids));
  }

  *withIds(ids: number[]): Generator<[id: number, Ranked<FilePassage>]> {
    for (const [id, sealed] of this.database.withIds<[number, Buffer]>("id, sealed", "passages", ids)) {
      yield [id, rankedOf(this.sealer.openJson(sealed, `passage ${id}`) ?? this.#giveUp())];
    }
  }

  add(id: number, passage: FilePassage): Ranked<FilePassage> {
    const entry = rankedOf(passage);
    this.database.run(
      "INSERT INTO passages VALUES (?, ?)",
      id,
      this.sealer.seal(JSON.stringify(passage), `passage ${id}`),
    );
    this.index.add(id, entry);
    return entry;
  }
}

function rankedOf(passage: FilePassage): Ranked<FilePassage> {
  const { name, headings, value } = passage;
  const day = dayIn([...headings.toReversed(), name].join("\n"));
  const about = [name.replace(/\.\w+$/, ""), ...headings, day ? wordsForDay(day) : ""].join("\n");
  return { item: passage, value, about, title: headings.join(". "), day };
}

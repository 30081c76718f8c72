// A run's records, from its packs in the cache or the vault.
import { sha256Hex } from "../../crypto/hash.js";
import { quote } from "../../errors.js";
import { damaged } from "../../format/v2/framing.js";
import { rootName } from "../../format/v2/names.js";
import { joinPacks } from "../../format/v2/pack.js";
import { decodeRecords, type StoredRecord } from "../../format/v2/record.js";
import { checkOrder, type PackReference, type Run } from "../../format/v2/section.js";
import type { PackCache } from "../local/pack-cache.js";
import { FILES_AT_ONCE, type Repository } from "../store.js";

/** The root changed while we read its packs. Whoever catches this reads the label again. */
export class Outdated extends Error {}

interface RunSource {
  repository: Repository;
  label: string;
  /** The root that lists the run, as the vault gave it. */
  rootContent: string | undefined;
  cache: PackCache | undefined;
}

export const packSubject = (name: string): string => `Pack ${quote(name)}`;

export async function readRun(run: Run, source: RunSource): Promise<StoredRecord[]> {
  const { repository, label, cache } = source;
  const what = packSubject(run.packs[0]?.name ?? "");
  // The vault is asked ahead. What the cache holds is read in its turn.
  const asked = new Map<PackReference, Promise<string>>();
  const ask = (pack: PackReference | undefined): void => {
    if (!pack || cache?.has(pack.name)) return;
    const content = readPack(pack, source);
    asked.set(pack, content);
    // Its failure is thrown in its turn.
    content.catch(() => undefined);
  };
  run.packs.slice(0, FILES_AT_ONCE).forEach(ask);
  const files = run.packs.map((pack, index) => () => {
    const content = asked.get(pack) ?? readPack(pack, source);
    asked.delete(pack);
    ask(run.packs[index + FILES_AT_ONCE]);
    return content;
  });
  const bytes = await joinPacks(files, run.size, label, what, repository.keys.cipher);
  const records = bytes ? checkOrder([...decodeRecords(bytes, what)], what) : [];
  const [first, last] = [records[0], records.at(-1)];
  if (records.length !== run.count || first?.seq !== run.first || first.base !== run.base || last?.seq !== run.last) {
    throw damaged(what, "it does not hold what the root says");
  }
  return records;
}

async function readPack({ name, sha256 }: PackReference, source: RunSource): Promise<string> {
  const { label, rootContent, cache } = source;
  const { vault } = source.repository;
  const cached = cache?.get(name);
  if (cached !== undefined && sha256Hex(cached) === sha256) return cached;
  const content = (await vault.get(name))?.content;
  if (content !== undefined && sha256Hex(content) === sha256) {
    cache?.put(name, content);
    return content;
  }
  // A later commit may have collected it.
  if ((await vault.get(rootName(label)))?.content !== rootContent) throw new Outdated();
  throw damaged(packSubject(name), content === undefined ? "it is missing" : "it does not match its sha256");
}

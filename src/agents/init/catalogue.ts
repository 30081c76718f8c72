// The list of sources that the vault keeps, from which a new machine learns what to bring back, and where to.
import { isAbsolute, join } from "node:path";
import { homeFolder } from "../../config/paths.js";
import type { Source } from "../../config/sources.js";
import { type ColonyMemoryError, hasCode, quote, type Warn } from "../../errors.js";
import { pathWithin } from "../../files/paths.js";
import { canonicalJson, type JsonObject, parseObject } from "../../format/json.js";
import { reduceLabel } from "../../format/names.js";
import { SOURCES_LABEL } from "../../repository/label-name.js";
import { everyStore, isUnreadable, openStore } from "../../repository/open.js";
import type { Repository } from "../../repository/store.js";
import { RUNTIMES, sourceIn } from "../sources.js";

/** By label. An entry is `{runtime, profile, agent, part}`, or for an added folder `{path}` within the home. */
export type Catalogue = Map<string, JsonObject>;

const SUFFIX = ".json";
const PLAIN_NAME = /^\w[\w.-]*$/;

/** Throws unless the secret at hand, or the lack of one, suits what the vault holds. */
export async function readCatalogue(repository: Repository): Promise<Catalogue> {
  const stores = await everyStore(repository);
  const own = stores.find(({ label }) => label === SOURCES_LABEL);
  if (own) {
    const documents = (await own.latest()) ? (await own.read(undefined, { verify: true })).documents : [];
    return new Map([...documents].map(([name, text]) => [name.slice(0, -SUFFIX.length), parseObject(text) ?? {}]));
  }
  let refusal: ColonyMemoryError | undefined;
  for (const store of stores) {
    try {
      if ((await store.summary()).encrypted) return new Map();
    } catch (error) {
      if (!isUnreadable(error)) throw error;
      if (hasCode(error, "MISSING_SECRET", "DECRYPTION_FAILED")) refusal = error;
    }
  }
  if (refusal) throw refusal;
  return new Map();
}

/** The labels from before there was a secret, which no command reads or writes once there is one. */
export async function plainLabels(repository: Repository): Promise<string[]> {
  const labels: string[] = [];
  for (const store of await everyStore(repository)) {
    const isPlain = await store.summary().then(
      ({ encrypted }) => !encrypted,
      (error: unknown) => hasCode(error, "UNTRUSTED_SIGNER"),
    );
    if (isPlain) labels.push(store.label);
  }
  return labels;
}

/** Other machines' entries stay. */
export async function addToCatalogue(repository: Repository, known: Catalogue, sources: Source[]): Promise<void> {
  const added = sources.filter(({ label }) => !known.has(label));
  if (added.length === 0) return;
  const documents = new Map(added.map((source) => [source.label + SUFFIX, canonicalJson(entryOf(source))]));
  await openStore(repository, SOURCES_LABEL).backup({ documents, merge: true, format: 2 });
}

function entryOf({ runtime, profile, agent, part, dir }: Source): JsonObject {
  return runtime ? { runtime, profile, agent, part } : { path: pathWithin(homeFolder(), dir) };
}

/** Where each listed source belongs on this machine. */
export function sourcesListed(catalogue: Catalogue, warn: Warn): Source[] {
  return [...catalogue].flatMap(([label, entry]) => {
    const source = label && label === reduceLabel(label) ? placeOf(label, entry) : undefined;
    if (source) return [source];
    const advice = "Upgrade colony-memory, or give it a folder with `colony-memory init --add FOLDER --label LABEL`.";
    warn("NO_MATCH", `The vault lists the source ${quote(label)}, which has no safe place here. ${advice}`);
    return [];
  });
}

/** For an added folder that lay outside the home. */
export const spareFolder = (label: string): string => join(homeFolder(), "colony-memory", label);

function placeOf(label: string, { runtime: name, profile, agent, part, path }: JsonObject): Source | undefined {
  if (name === undefined) {
    const dir = typeof path === "string" ? join(homeFolder(), path) : spareFolder(label);
    return pathWithin(homeFolder(), dir) && !isAbsolute(String(path)) ? { label, dir } : undefined;
  }
  const runtime = RUNTIMES.get(String(name));
  if (!runtime || !isPlainName(profile) || !isPlainName(agent) || !isPlainName(part)) return undefined;
  return { ...sourceIn(runtime, { home: runtime.homeOf(profile), profile }, { agent, part }), label };
}

/** It becomes part of a path. */
function isPlainName(name: unknown): name is string | undefined {
  return name === undefined || (typeof name === "string" && PLAIN_NAME.test(name));
}

// What the operations that look facts up share.
import { ownPathsOf } from "../../config/settings.js";
import type { Anchored, Anchors } from "../../facts/anchors.js";
import { factCorpus } from "../../facts/fact-corpus.js";
import type { PassageCorpus } from "../../facts/passages/corpus.js";
import type { Corpus } from "../../facts/ranking/corpus.js";
import type { Recalled } from "../../facts/ranking/recall.js";
import type { FactStore } from "../../facts/store.js";
import { meaningsOf } from "../../facts/vector/meaning.js";
import type { Context } from "../context.js";

export async function bestFor<Item>(
  text: string,
  corpora: Corpus<Item>[],
  limit: number,
  context: Context,
): Promise<Recalled<Item>[]> {
  if (text.trim() === "") return [];
  const [meaning] = await meaningsOf(context, corpora, [text]);
  const { recall } = await import("../../facts/ranking/recall.js");
  const now = context.now();
  const today = new Date(now.getTime() - now.getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
  return recall(corpora, { text, today, limit, meaning });
}

/** After facts were stored: in `full`, gives them their vectors. */
export async function addVectors(store: FactStore, context: Context): Promise<void> {
  await meaningsOf(context, [factCorpus(store)]);
}

export async function withFiles<T>(
  store: FactStore,
  label: string | undefined,
  context: Context,
  use: (passages: PassageCorpus | undefined) => Promise<T>,
): Promise<T> {
  const [{ repositoryOf, storeFor }, { withPassages }] = await Promise.all([
    import("../stores.js"),
    import("../../facts/passages/open.js"),
  ]);
  const [repository, snapshots] = await Promise.all([repositoryOf(context), storeFor(context, label, "read")]);
  return withPassages(repository, snapshots, store.sealer, use);
}

export async function anchorsOf(context: Context): Promise<Anchors> {
  const { Anchors } = await import("../../facts/anchors.js");
  const { options, settings, warn } = context;
  return new Anchors({
    boundary: () => context.boundary(),
    ownPaths: ownPathsOf(options),
    cacheDir: settings.cacheDir,
    warn,
  });
}

export async function staleAmong<One extends Anchored>(facts: One[], context: Context): Promise<Set<One>> {
  return facts.some(({ anchor }) => anchor) ? (await anchorsOf(context)).stale(facts) : new Set();
}

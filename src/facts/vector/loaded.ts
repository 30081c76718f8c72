// The models that this process holds. Apart from their code, so that a process that used none closes without loading it.
import type { Embedding } from "./embedding.js";
import type { Nearness } from "./nearness.js";

export interface Model {
  /** Vectors of different models cannot be compared. */
  id: string;
  embed(text: string): Promise<Embedding>;
  free(): Promise<void>;
}

export interface Loaded {
  model: Model;
  nearness: Nearness;
}

/** By folder. `stamp` is of its files. */
const held = new Map<string, { stamp: string; loading: Promise<Loaded>; users: Set<Promise<unknown>> }>();

/** Loads a model once, however many calls want it at the same time. */
export async function usingModel<T>(
  folder: string,
  stamp: string,
  load: () => Promise<Loaded>,
  use: (loaded: Loaded) => Promise<T>,
): Promise<T> {
  let entry = held.get(folder);
  if (entry?.stamp !== stamp) {
    void free(folder);
    entry = { stamp, loading: load(), users: new Set() };
    held.set(folder, entry);
    entry.loading.catch(() => held.get(folder) === entry && held.delete(folder));
  }
  const work = entry.loading.then(use);
  entry.users.add(work);
  return work.finally(() => entry.users.delete(work));
}

/** Lets what has begun end first. A later call loads its model again. */
export async function freeModels(): Promise<void> {
  await Promise.all([...held.keys()].map(free));
}

async function free(folder: string): Promise<void> {
  const entry = held.get(folder);
  held.delete(folder);
  await Promise.allSettled(entry?.users ?? []);
  await Promise.allSettled([entry?.loading.then(({ model }) => model.free())]);
}

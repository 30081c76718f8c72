import { changesBetween, type Documents } from "../format/documents.js";
import { passOver, type Repository, type SnapshotStore } from "../repository/store.js";
import { countChangedLines, type LineCounts } from "../text/patch.js";

/** Up to this many snapshots, reading each with the one before it beats a walk through all history. */
const FEW = 10;

/** The lines that each of these snapshots changed, in the documents that `counts` accepts. */
export async function lineCounts(
  store: SnapshotStore,
  ids: string[],
  counts: (name: string) => boolean,
  context: Pick<Repository, "warn" | "progress">,
): Promise<Map<string, LineCounts>> {
  const wanted = new Set(ids);
  const result = new Map<string, LineCounts>();
  const history = (await store.list()).map((info) => info.snapshot_id).reverse();
  const parents = new Map(history.map((id, index) => [id, history[index - 1]]));
  const needed = history.filter((id, index) => wanted.has(id) || wanted.has(history[index + 1] ?? ""));
  let previous: { id?: string; documents: Documents } = { documents: new Map() };
  for await (const { info, documents } of ids.length > FEW ? store.walk() : readEach(store, needed, context)) {
    const id = info.snapshot_id;
    context.progress(`Counting lines: ${result.size} of ${ids.length} snapshots`);
    if (wanted.has(id) && parents.get(id) === previous.id) {
      const total = { added: 0, removed: 0 };
      for (const name of Object.values(changesBetween(previous.documents, documents)).flat().filter(counts)) {
        const { added, removed } = countChangedLines(previous.documents.get(name), documents.get(name));
        total.added += added;
        total.removed += removed;
      }
      result.set(id, total);
    }
    previous = { id, documents };
  }
  return result;
}

async function* readEach(store: SnapshotStore, ids: string[], { warn }: Pick<Repository, "warn">) {
  for (const id of ids) {
    const snapshot = await store.read(id, { verify: true }).catch((error: unknown) => passOver(error, warn));
    if (snapshot) yield snapshot;
  }
}

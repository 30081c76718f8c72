import { ColonyMemoryError, quote } from "../../errors.js";
import { hasV1Files, manifestName, pinsName, pointerName } from "../../format/v1/names.js";
import { partsOf } from "../../format/v1/snapshot.js";
import { V1View } from "../v1/view.js";
import { History } from "../v2/history.js";
import { Outdated } from "../v2/read-run.js";
import type { Entry } from "./ledger.js";
import { lackedBy, type Plan, type Side, type Source, wouldLose } from "./plan.js";

/** `ids` is for the ledger: the snapshots that came from the source, until their removal is certain. */
export async function planFormat1(source: Source, target: Side, noted: Entry): Promise<Plan & { ids: string[] }> {
  if (!hasV1Files([...source.listing, ...target.listing])) {
    return { stages: [], replacements: [], removals: [], ids: [] };
  }
  const view = ({ repository, label, listing }: Side): Promise<V1View> => V1View.read(repository, label, listing);
  const [from, to] = await Promise.all([view(source), view(target)]);
  const dropped = await droppedSnapshots(source, from, target, to, noted);
  const filesOf = (id: string) => from.files.get(id) ?? [];
  const lacking = from.ids.filter((id) => lackedBy(target, filesOf(id)).length > 0);
  await Promise.all(lacking.map((id) => checkWhole(from, id)));

  const sideFiles = [
    { name: pinsName(source.label), wanted: from.pinsFile, old: to.pinsFile },
    { name: pointerName(source.label), wanted: from.pointer, old: to.pointer },
  ];
  return {
    stages: [
      lackedBy(
        target,
        lacking.flatMap((id) => filesOf(id).slice(1)),
      ),
      lackedBy(
        target,
        lacking.flatMap((id) => filesOf(id).slice(0, 1)),
      ),
    ],
    replacements: sideFiles.flatMap(({ name, wanted, old }) =>
      wanted && wanted.content !== old?.content ? [{ name, content: wanted.content, old }] : [],
    ),
    removals: [
      ...(to.pointer && !from.pointer ? [pointerName(source.label)] : []),
      ...(to.pinsFile && !from.pinsFile && source.root ? [pinsName(source.label)] : []),
      ...dropped.flatMap((id) => to.files.get(id) ?? []).map(({ name }) => name),
    ],
    ids: [...from.ids, ...dropped],
  };
}

/**
 * The target's snapshots that the source has since deleted or migrated. Format 1 records no lineage, so a snapshot
 * goes only if we copied it and the histories still overlap: a wiped source looks just like a pruned one.
 */
async function droppedSnapshots(
  source: Source,
  from: V1View,
  target: Side,
  to: V1View,
  noted: Entry,
): Promise<string[]> {
  const { history, label } = source;
  const extra = to.ids.filter((id) => !from.ids.includes(id));
  const halfRemoved = noted.ids.filter((id) => to.files.has(id) && !to.ids.includes(id) && !from.ids.includes(id));
  if (extra.length === 0) return halfRemoved;
  if (history && !(history instanceof History)) throw history;
  const migrated = new Set<string>();
  for (const id of extra) {
    if (history?.root.format_1.imported.includes(id) || (await history?.find(id)) !== undefined) migrated.add(id);
  }
  const sourceNewest = [from.ids[0] ?? "", history?.root.last_id ?? ""].sort()[1] ?? "";
  const outlived = (id: string): boolean => noted.ids.includes(id) && id < sourceNewest;
  const overlap = migrated.size > 0 || extra.length < to.ids.length;
  const dropped = extra.filter(
    (id) => migrated.has(id) || (overlap && outlived(id) && to.pins?.get(id)?.kind !== "user"),
  );
  const kept = extra.filter((id) => !dropped.includes(id));
  // Beside a root, any snapshot that stayed would count as the newest.
  const blocking = kept.find((id) => history || (id === to.ids[0] && !outlived(id)));
  if (blocking) throw wouldLose(target, `holds its snapshot ${blocking}, which the source lacks`);
  if (kept.length > 0) {
    const which = `${kept.length} snapshots of ${quote(label)} that the source lacks, such as ${kept[0]},`;
    target.repository.warn(
      "KEPT_IN_COPY",
      `${which} stay in the copy. Prune or delete them there if you do not want them.`,
    );
  }
  return [...halfRemoved, ...dropped];
}

/** A snapshot that has lost a part must not become the copy's newest as if it were sound. */
async function checkWhole(view: V1View, id: string): Promise<void> {
  const manifest = await view.manifest(id);
  if (!manifest) throw new Outdated();
  const listed = new Set(view.files.get(id)?.map(({ name }) => name));
  const unlisted = partsOf(manifest, view.label, id).find((part) => !listed.has(part));
  if (!unlisted) return;
  // A listing is not of one moment: the part may be new, or the snapshot just pruned.
  const { vault } = view.repository;
  if ((await vault.get(unlisted)) || !(await vault.get(manifestName(view.label, id)))) throw new Outdated();
  const problem = `${quote(view.label)} was not copied, as its snapshot ${id} lacks a part.`;
  throw new ColonyMemoryError("INTEGRITY_FAILED", `${problem} Run verify with repair, or delete that snapshot.`);
}

import { hasCode, isBadData, quoteSome } from "../../errors.js";
import { parseV1Name, pinsName, v1Prefix } from "../../format/v1/names.js";
import { removeInOrder } from "../../vault/port.js";
import { tooManyWriters, type VerifyReport } from "../store.js";
import type { V1View } from "./view.js";

/** Format 1 holds nothing twice, so a repair can only drop what is damaged and point at what is not. */
export async function verifyV1(view: V1View, ids: string[], repair: boolean): Promise<VerifyReport> {
  const { vault, progress } = view.repository;
  const report: VerifyReport = { snapshots: 0, problems: [], repaired: [], lost: [] };
  const damaged = new Map<string, string>();
  for (const id of ids) {
    progress(`Checking ${id}`);
    try {
      await view.snapshot(id, { verify: true });
      report.snapshots++;
    } catch (error) {
      if (hasCode(error, "INTEGRITY_FAILED") && repair) damaged.set(id, error.message);
      else if (isBadData(error)) report.problems.push(error.message);
      else if (!hasCode(error, "SnapshotNotFound")) throw error;
    }
  }
  const newest = view.ids.find((id) => !damaged.has(id));
  // Beside a root, only some ids are given, and the pointer no longer matters.
  if (ids === view.ids && (view.pointedId !== newest || (view.pointer && !view.pointedId))) {
    if (!repair) report.problems.push("The pointer is missing, or names no snapshot.");
    else if (await view.movePointer(newest)) report.repaired.push(`The pointer now names ${newest ?? "nothing"}.`);
    else throw tooManyWriters(view.label);
  }
  for (const [id, problem] of damaged) {
    // Only the manifest: the parts stay until a prune, in case someone wants to pick through them.
    await removeInOrder(vault, view.files.get(id)?.slice(0, 1) ?? []);
    report.lost.push(problem);
  }
  const renamed = (await vault.list(v1Prefix(view.label))).filter(({ name }) => {
    const id = /\.([^.]+)\.manifest/.exec(name)?.[1];
    return id !== undefined && !parseV1Name(name) && !view.ids.includes(id);
  });
  if (renamed.length > 0) {
    const which = quoteSome(renamed.map(({ name }) => name));
    report.problems.push(`Another program renamed ${which}, which hides a snapshot. End the name in .manifest.json.`);
  }
  if (!view.pins) {
    if (repair) await vault.remove(pinsName(view.label));
    (repair ? report.lost : report.problems).push(
      "The list of pinned snapshots is damaged; pin them again after a repair.",
    );
  }
  return report;
}

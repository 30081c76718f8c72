import { quote } from "../errors.js";
import { inTheWay } from "./destinations.js";
import { folded } from "./names.js";
import { type Place, Planner, type PlanOptions } from "./planner.js";
import { refusalOf, sightingOf, type Write, type WritePlan, writeSame } from "./writes.js";

/** Works out what each write would do, and writes nothing. A write that cannot be done is refused alone. */
export function planWrites(to: string, writes: readonly Write[], options: PlanOptions = {}): WritePlan {
  const now = Date.now();
  const planner = new Planner(to, writes, options);
  const plan: WritePlan = {
    root: planner.root,
    steps: [],
    unchanged: [],
    unlike: [],
    conflicts: [],
    refused: [],
    folders: [],
  };
  const guarded = <T>(name: string, work: () => T): T[] => {
    try {
      return [work()];
    } catch (error) {
      plan.refused.push(refusalOf(name, error));
      return [];
    }
  };
  const decided = writes.flatMap((write) => guarded(write.name, () => ({ write, ...planner.decide(write) })));
  // Of the names for one file, that which it already satisfies keeps it, or else the first.
  const holders = new Map<string, Write>();
  for (const { write, place, decision } of decided) {
    if (decision === "unchanged" || !holders.has(identityOf(place))) holders.set(identityOf(place), write);
  }
  for (const { write, place, decision } of decided) {
    const { name } = write;
    const holder = holders.get(identityOf(place)) ?? write;
    guarded(name, () => {
      if (!writeSame(holder, write) && decision !== "unchanged") {
        throw inTheWay(`it differs from ${quote(holder.name)}, and here the two names collide in one file`);
      }
      if (typeof decision === "string") plan[decision].push(name);
      else if (holder !== write) plan.unchanged.push(name);
      else plan.steps.push({ name, ...place, action: decision, found: sightingOf(place.path, place.stats, now) });
    });
  }
  return { ...plan, folders: planner.destinations.existing() };
}

/** Names that differ in case or normalisation are one file only on some disks. Hard links part when one is replaced. */
function identityOf({ path, stats }: Place): string {
  return stats ? `${stats.ino}:${folded(path)}` : path;
}

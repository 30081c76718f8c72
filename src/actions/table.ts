import type * as z from "zod/mini";
import type { Action } from "./define.js";
import * as snapshots from "./snapshot-table.js";

/** Joins a declaration to its code, and has the compiler check that they agree. */
function action<Arguments extends z.ZodMiniObject, Result extends z.ZodMiniType>(
  declaration: Omit<Action<Arguments, Result>, "load">,
  load: NoInfer<Action<Arguments, Result>["load"]>,
): Action<Arguments, Result> {
  return { ...declaration, load };
}

export const ACTIONS = {
  backup: action(snapshots.backup, () => import("./backup.js")),
  restore: action(snapshots.restore, () => import("./restore.js")),
  list_snapshots: action(snapshots.listSnapshots, () => import("./list-snapshots.js")),
  latest: action(snapshots.latest, () => import("./latest.js")),
  prune: action(snapshots.prune, () => import("./prune.js")),
  delete_snapshot: action(snapshots.deleteSnapshot, () => import("./delete-snapshot.js")),
  status: action(snapshots.status, () => import("./status.js")),
  to_progenly_export: action(snapshots.toProgenlyExport, () => import("./to-progenly-export.js")),
};

export type ActionName = keyof typeof ACTIONS;

export function isActionName(name: string): name is ActionName {
  return Object.hasOwn(ACTIONS, name);
}

export function allActions(): [ActionName, Action][] {
  return Object.keys(ACTIONS).flatMap((name) => (isActionName(name) ? [[name, ACTIONS[name]]] : []));
}

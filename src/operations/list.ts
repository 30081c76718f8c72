import type { Face, Operation } from "./operation.js";

/** Every operation, as the help groups them. A process loads only the one that it runs. */
export const GROUPS = {
  Snapshots: {
    sync: () => import("./snapshots/sync.js"),
    backup: () => import("./snapshots/backup.js"),
    restore: () => import("./snapshots/restore.js"),
    latest: () => import("./snapshots/latest.js"),
    prune: () => import("./snapshots/prune.js"),
    delete_snapshot: () => import("./snapshots/delete-snapshot.js"),
    pin: () => import("./snapshots/pin.js"),
    purge: () => import("./snapshots/purge.js"),
    verify: () => import("./snapshots/verify.js"),
    status: () => import("./snapshots/status.js"),
    to_progenly_export: () => import("./snapshots/to-progenly-export.js"),
    auto_backup: () => import("./snapshots/auto-backup.js"),
    auto_restore: () => import("./snapshots/auto-restore.js"),
  },
  History: {
    list_snapshots: () => import("./history/list-snapshots.js"),
    log: () => import("./history/log.js"),
    diff: () => import("./history/diff.js"),
    search: () => import("./history/search.js"),
    blame: () => import("./history/blame.js"),
    lost: () => import("./history/lost.js"),
    revert: () => import("./history/revert.js"),
    cat: () => import("./history/cat.js"),
    view: () => import("./history/view.js"),
  },
  Facts: {
    memory_write: () => import("./facts/write.js"),
    memory_recall: () => import("./facts/recall.js"),
    memory_context: () => import("./facts/context.js"),
    memory_list: () => import("./facts/list.js"),
    memory_forget: () => import("./facts/forget.js"),
    memory_promote: () => import("./facts/promote.js"),
    memory_curate: () => import("./facts/curate.js"),
    memory_enable: () => import("./facts/enable.js"),
    memory_sync: () => import("./facts/sync.js"),
    memory_export: () => import("./facts/export.js"),
    memory_import: () => import("./facts/import.js"),
  },
  Administration: {
    init: () => import("./admin/init.js"),
    install: () => import("./admin/install.js"),
    doctor: () => import("./admin/doctor.js"),
    identity: () => import("./admin/identity.js"),
    keygen: () => import("./admin/keygen.js"),
    rekey: () => import("./admin/rekey.js"),
    migrate: () => import("./admin/migrate.js"),
    copy: () => import("./admin/copy.js"),
  },
};

export const OPERATIONS = { ...GROUPS.Snapshots, ...GROUPS.History, ...GROUPS.Facts, ...GROUPS.Administration };

type OperationName = keyof typeof OPERATIONS;
export type OperationNamed<Name extends OperationName> = Awaited<ReturnType<(typeof OPERATIONS)[Name]>>["default"];
export type NameOn<On extends Face> = {
  [Name in OperationName]: [Extract<OperationNamed<Name>["faces"][number], On>] extends [never] ? never : Name;
}[OperationName];

export async function loadOperation(name: string): Promise<Operation | undefined> {
  return Object.hasOwn(OPERATIONS, name) ? (await OPERATIONS[name as OperationName]()).default : undefined;
}

/** Those that a face offers, or all of them, by name. */
export async function loadOperations(face?: Face): Promise<Map<string, Operation>> {
  const loaded = new Map<string, Operation>();
  for (const [name, load] of Object.entries(OPERATIONS)) {
    const operation: Operation = (await load()).default;
    if (!face || operation.faces.includes(face)) loaded.set(name, operation);
  }
  return loaded;
}

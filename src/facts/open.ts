import { join } from "node:path";
import type { Settings } from "../config/settings.js";
import { ColonyMemoryError, type Warn } from "../errors.js";
import { TERMS_VERSION } from "../text/terms.js";
import { factsFolder, hasDataKey, loadDataKey, newDataKey, storeDataKey } from "./data-key.js";
import { Database } from "./database.js";
import { sweepExpired } from "./erase.js";
import { readMeta, SCHEMA_VERSION, schemaVersion, upgradeSchema, writeMeta } from "./schema.js";
import { Sealer } from "./sealer.js";
import { FactStore } from "./store.js";

/** An action's context is one. */
export interface Host {
  settings: Settings;
  warn: Warn;
  now(): Date;
}

export function checkEnabled(settings: Settings): void {
  if (settings.facts.mode !== "off") return;
  const problem = "Facts are off: COLONY_MEMORY_MODE (or AGENT_FORGE_MEMORY_MODE) is neither light nor full.";
  throw new ColonyMemoryError("MEMORY_DISABLED", `${problem} Set it to one of them, or unset it.`);
}

/** Opens a store, making it on first use. Each `name` is a folder with its own key. There is nothing to close. */
export async function openFacts({ settings, warn, now }: Host, name = "default"): Promise<FactStore> {
  checkEnabled(settings);
  const folder = join(factsFolder(settings.dataDir), name);
  const database = Database.open(join(folder, "facts.db"));
  const version = schemaVersion(database);
  if (version === 0) await create(database, folder, { settings, warn, now });
  else if (version < SCHEMA_VERSION) upgradeSchema(database);
  const key = await loadDataKey(folder, settings, (candidate) => belongs(database, candidate));
  const store = new FactStore(database, new Sealer(key), { settings: settings.facts, warn, now });
  if (readMeta(database, "terms") !== String(TERMS_VERSION)) reindex(store);
  sweepExpired(store);
  return store;
}

async function create(database: Database, folder: string, { settings, warn }: Host): Promise<void> {
  const key = await newDataKey(settings);
  // Under the database's lock, so that processes which start together agree on one key.
  database.writing(() => {
    if (schemaVersion(database) > 0) return;
    upgradeSchema(database);
    if (!hasDataKey(folder)) return storeDataKey(folder, key);
    const problem = `${JSON.stringify(database.path)} was missing or empty beside its key, and starts afresh.`;
    warn("FACTS_MISSING", `${problem} memory_sync brings back what was synced.`);
  });
}

/** The first key that a database meets is its key for good. */
function belongs(database: Database, key: Buffer): boolean {
  const check = new Sealer(key).hash("check", "");
  if (!readMeta(database, "key")) database.run("INSERT OR IGNORE INTO meta VALUES ('key', ?)", check);
  return readMeta(database, "key") === check;
}

function reindex(store: FactStore): void {
  store.database.writing(() => {
    if (readMeta(store.database, "terms") === String(TERMS_VERSION)) return;
    store.database.run("DELETE FROM postings");
    for (const { id, fact } of store.select("")) if (fact) store.index.add(id, fact);
    writeMeta(store.database, "terms", String(TERMS_VERSION));
  });
}

import { join } from "node:path";
import type { Settings } from "../config/settings.js";
import { ColonyMemoryError, type Warn } from "../errors.js";
import { factsFolder, hasDataKey, loadDataKey, newDataKey, storeDataKey } from "./data-key.js";
import { Database } from "./database.js";
import { finishForgetting, sweepExpired } from "./erase.js";
import { isSchemaCurrent, readMeta, schemaVersion, upgradeSchema } from "./schema.js";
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
export async function openFacts(host: Host, name = "default"): Promise<FactStore> {
  const store = await openUnswept(host, name);
  sweepExpired(store);
  return store;
}

/** The same, with what has expired still in it. */
export async function openUnswept({ settings, warn, now }: Host, name = "default"): Promise<FactStore> {
  checkEnabled(settings);
  const folder = join(factsFolder(settings.dataDir), name);
  const database = Database.open(join(folder, "facts.db"));
  if (schemaVersion(database) === 0) await create(database, folder, { settings, warn, now });
  else if (!isSchemaCurrent(database)) upgradeSchema(database);
  const key = await loadDataKey(folder, settings, (candidate) => belongs(database, candidate));
  const store = new FactStore(database, new Sealer(key), { settings: settings.facts, warn, now });
  store.updateIndex();
  finishForgetting(store);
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

import { join } from "node:path";
import { Keys } from "../../src/repository/keys.ts";
import { LabelStore } from "../../src/repository/label.ts";
import { temporaryFolder } from "./agent.js";
import { MemoryVault } from "./memory-vault.js";

/** A vault that tells the tag of each write, as a folder does. */
export class TaggingVault extends MemoryVault {
  async put(name, content, condition, onTag) {
    const stored = await super.put(name, content, condition);
    if (stored) onTag?.(this.files.get(name).etag);
    return stored;
  }
}

/** One machine, below the operations. `on(vault)` opens its default label, as one action would. */
export async function storeUser({ home = temporaryFolder(), retired, ...settings } = {}) {
  const keys = await Keys.load({ trust: [], recipients: [], ...settings }, retired);
  const warnings = [];
  const repository = (vault) => ({
    vault,
    keys,
    dataDir: home,
    cacheDir: join(home, "cache"),
    warn: (code) => warnings.push(code),
    progress() {},
    now: () => new Date(),
  });
  const on = (vault) => new LabelStore(repository(vault), "default");
  const read = async (vault, id) => {
    const { documents, attributes } = await on(vault).read(id, { verify: true });
    return { documents: new Map(documents), attributes };
  };
  return { home, warnings, repository, on, read };
}

export const mapOf = (object) => new Map(Object.entries(object));

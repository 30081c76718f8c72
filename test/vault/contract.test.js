import { join } from "node:path";
import { resolveSettings } from "../../src/config/settings.ts";
import { openVault } from "../../src/vault/open.ts";
import { colonyAgent, temporaryFolder } from "../support/agent.js";
import { API_KEY } from "../support/colony-server.js";
import { MemoryVault } from "../support/memory-vault.js";
import { vaultContract } from "../support/vault-contract.js";

const open = (options) => openVault(resolveSettings({ home: temporaryFolder(), ...options }));

vaultContract("folder", () => open({ vault: join(temporaryFolder(), "not/yet/there") }));

vaultContract("Colony", async (t) => {
  const { colony } = await colonyAgent(t);
  const vault = await open({ apiKey: API_KEY, apiBase: colony.base });
  t.after(() => vault.close());
  return vault;
});

vaultContract("the tests' own vault in memory", () => new MemoryVault());

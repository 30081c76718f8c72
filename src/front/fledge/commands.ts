import { hasCode } from "../../errors.js";
import { type Fact, GLOBAL_SCOPE, isChain, isLocal, type Tier } from "../../facts/fact.js";
import { isoTime } from "../../facts/present.js";
import { factOf, findRow, listFacts, requireRow } from "../../facts/read.js";
import { readMeta, writeMeta } from "../../facts/schema.js";
import { forgetFact, promoteFact, refreshAll, refreshKey, saveFacts } from "../../facts/tiers.js";
import { OLD_SOURCE, TAKEN_FILE, takeInOldRows } from "./old-rows.js";
import type { Project } from "./project.js";
import { FLEDGE_TIERS, type FledgeTier, type Request } from "./request.js";

/** fledge's JSON, and the same facts as lines of text. */
export interface Output {
  json: object;
  lines: string[];
}

type Members = Record<string, string | number | null | undefined>;

const COMPARED_FILE = "fledge file compared";
const COMPARISON_SECONDS = 5;

export async function perform(request: Request, project: Project): Promise<Output> {
  const { identity, store } = project;
  const { settings } = project.context;
  const { tier } = request;
  if (request.command === "identity") {
    const { address, fingerprint, envelopes } = identity;
    const json = { address, publicKey: envelopes.publicKey.toString("base64"), fingerprint };
    return { json, lines: [`Address: ${address}`, `Public key: ${json.publicKey}`, `Fingerprint: ${fingerprint}`] };
  }
  takeInOldRows(project);
  switch (request.command) {
    case "save": {
      const { key, value, ttl } = request;
      const [written] = await saveFacts(store, settings, [{ key, value, tier: tier ?? "ephemeral", ttl, source: "" }]);
      const detail = isChain(tier) ? idOf(written?.fact.extra) : { ttl };
      const json = { ok: true, tier: tier ?? "ephemeral", key, ...detail };
      return { json, lines: [`Saved to ${json.tier}: ${key}${aside(detail)}`] };
    }
    case "recall": {
      const { key } = request;
      await compareWithChain(project, key);
      await refreshKey(store, settings, key, {});
      const fact = factOf(requireRow(store, { key, scope: GLOBAL_SCOPE }), key);
      return { json: { key, value: fact.value, tier: tierOf(fact), ...detailOf(fact) }, lines: [valueLine(fact)] };
    }
    case "search": {
      const sought = request.query.toLowerCase();
      const found = factsIn(project, tier ?? "ephemeral").filter(({ key, value }) =>
        [key, value].some((text) => text.toLowerCase().includes(sought)),
      );
      const results = found.map((fact) => {
        return { key: fact.key, value: fact.value, tier: tierOf(fact), updated_at: sqlTime(fact.updatedAt) };
      });
      return { json: { results }, lines: found.length > 0 ? found.map(valueLine) : ["No memories match."] };
    }
    case "list": {
      await refreshAll(store, settings, { tier });
      const facts = (tier ? [tier] : FLEDGE_TIERS).flatMap((name) => factsIn(project, name));
      const memories = facts.map((fact) => ({ key: fact.key, tier: tierOf(fact), ...detailOf(fact) }));
      const lines = facts.map((fact) => `[${tierOf(fact)}] ${fact.key}${aside(detailOf(fact))}`);
      return { json: { memories }, lines: lines.length > 0 ? lines : ["No memories."] };
    }
    case "delete": {
      const address = { key: request.key, scope: GLOBAL_SCOPE };
      await compareWithChain(project, request.key);
      const unexpiring = tier === "ephemeral" && findRow(store, address, { tier: "durable" });
      const gone = await forgetFact(store, settings, address, unexpiring ? "durable" : tier);
      const detail = { tombstoneTxid: gone.txid };
      const json = { ok: true, key: gone.key, tier: tierOf(gone), ...detail };
      return { json, lines: [`Deleted from ${json.tier}: ${gone.key}${aside(detail)}`] };
    }
    case "promote": {
      await compareWithChain(project, request.key);
      const address = { key: request.key, scope: GLOBAL_SCOPE };
      const { key, from, to, ...ids } = await promoteFact(store, settings, address, isChain(tier) ? tier : "mutable");
      const json = { ok: true, key, from: tierOf({ tier: from }), to, ...idOf(ids) };
      return { json, lines: [`Promoted ${key} from ${json.from} to ${to}${aside(idOf(ids))}`] };
    }
  }
}

/** fledge left a row in place when its key was saved on the chain, so its rows are compared with the chain once. */
async function compareWithChain({ store, context }: Project, key: string): Promise<void> {
  const version = readMeta(store.database, TAKEN_FILE) ?? "";
  const fact = findRow(store, { key, scope: GLOBAL_SCOPE })?.fact;
  if (fact?.source !== OLD_SOURCE || isChain(fact.tier) || readMeta(store.database, COMPARED_FILE) === version) return;
  const { settings } = context;
  const timeoutSeconds = Math.min(settings.network.timeoutSeconds, COMPARISON_SECONDS);
  try {
    await refreshAll(store, { ...settings, network: { ...settings.network, timeoutSeconds } }, {});
    writeMeta(store.database, COMPARED_FILE, version);
  } catch (error) {
    if (!hasCode(error, "CHAIN_UNAVAILABLE")) throw error;
    store.warn("CHAIN_UNAVAILABLE", "The chain could not be asked whether fledge saved a newer value there.");
  }
}

/** Newest first. */
function factsIn({ store }: Project, tier: FledgeTier): Fact[] {
  const filter = isChain(tier) ? { tier } : {};
  const { facts } = listFacts(store, filter, Number.MAX_SAFE_INTEGER - 1, undefined);
  return facts.filter((fact) => tierOf(fact) === tier);
}

/** A row of fledge's that never expires is kept as a durable fact. */
function tierOf({ tier }: { tier: Tier }): FledgeTier {
  return isChain(tier) ? tier : "ephemeral";
}

function detailOf({ tier, updatedAt, expiresAt, extra }: Fact): Members {
  if (!isLocal(tier)) return { ...idOf(extra), created: tier === "permanent" ? isoTime(updatedAt) : undefined };
  return { updated_at: sqlTime(updatedAt), expires_at: expiresAt === undefined ? null : sqlTime(expiresAt) };
}

function idOf({ asset_id, txid }: Members = {}): Members {
  return asset_id ? { asaId: asset_id } : { txid };
}

function sqlTime(time: number): string {
  return isoTime(time).slice(0, 19).replace("T", " ");
}

function valueLine(fact: Fact): string {
  return `[${tierOf(fact)}] ${fact.key} = ${fact.value}`;
}

function aside(members: Members): string {
  const given = Object.entries(members).flatMap(([name, value]) => (value ? `${name}: ${value}` : []));
  return given.length > 0 ? ` (${given.join(", ")})` : "";
}

import type { Settings } from "../../config/settings.js";
import { ColonyMemoryError, hasCode, invalidArguments, quote } from "../../errors.js";
import { checkSizes, spend } from "../budget.js";
import { GLOBAL_SCOPE, isChain, isLocal } from "../fact.js";
import { isoTime } from "../present.js";
import type { FactStore, Row } from "../store.js";
import { tombstoneAt } from "../tombstones.js";
import { addressOf, type Draft, outcomeOf, type Written, writeFact } from "../write.js";
import { NodeBehind } from "./algod.js";
import type { Chain } from "./chain.js";
import { identityFor, withChain, withWriteLock } from "./connect.js";
import { copyOf } from "./copies.js";
import { destroyAssets } from "./forget.js";
import type { Identity } from "./identity.js";
import { standing } from "./mirror.js";
import { MAX_GROUP, mutableNote, permanentNotes } from "./notes.js";
import { warnBehind } from "./read.js";
import { type Planned, send } from "./send.js";

const goesOnChain = ({ tier }: Draft): boolean => isChain(tier);
const rowOf = (store: FactStore, draft: Draft): Row | undefined => store.at(store.slotOf(addressOf(draft)));

/** Writes drafts of any tier, all or none: those for the chain as one group, and the rest once that is confirmed. */
export async function writeThroughChain(store: FactStore, settings: Settings, drafts: Draft[]): Promise<Written[]> {
  checkDrafts(store, drafts);
  const asked = drafts.map((draft) => rowOf(store, draft));
  const identity = await identityFor(store, settings);
  return withWriteLock(store, settings.network.timeoutSeconds, async () => {
    const steps = plan(store, identity, drafts.filter(goesOnChain));
    const keys = steps.map(({ key }) => key);
    return withChain(store, settings, identity, keys, async (chain) => {
      const due = await stillDue(chain, steps);
      const before = drafts.map((draft) => rowOf(store, draft));
      const charge = (): void => spend(store, drafts.length);
      if (due.length > 0) await send(chain, due, charge);
      const written = store.index.writing(() => {
        if (due.length === 0) charge();
        return drafts.map((draft, place): Written => {
          if (!goesOnChain(draft)) return writeFact(store, draft, place);
          return { fact: finishCopy(chain, draft, asked[place], place), outcome: outcomeOf(before[place], draft) };
        });
      });
      for (const step of steps) await leaveOtherTier(chain, step);
      return written;
    });
  });
}

function checkDrafts(store: FactStore, drafts: Draft[]): void {
  const addresses = drafts.map(addressOf);
  checkSizes(store, drafts);
  for (const draft of drafts.filter(goesOnChain)) {
    const { key, scope } = addressOf(draft);
    if (draft.private ?? rowOf(store, draft)?.private) {
      throw invalidArguments(`${quote(key)} is private, and a private fact never goes on the chain.`);
    }
    if (scope !== GLOBAL_SCOPE) {
      throw invalidArguments(
        `${quote(key)} has a scope, and the chain knows only keys. Write it without one, or keep it durable.`,
      );
    }
    if (addresses.filter((other) => other.key === key && other.scope === scope).length > 1) {
      throw invalidArguments(`items has ${quote(key)} more than once, and a fact for the chain may stand only once.`);
    }
  }
}

/** Makes every note, so that what cannot fit is refused before anything is paid. */
function plan(store: FactStore, { address: user, envelopes }: Identity, drafts: Draft[]): Planned[] {
  const seal = (value: string): string => envelopes.sealValue(value);
  let transactions = 0;
  return drafts.map((draft) => {
    const { value } = draft;
    const address = addressOf(draft);
    const slot = store.slotOf(address);
    // Later than what it replaces, whatever the clock says.
    const time = Math.max(store.now(), (store.at(slot)?.stamp ?? 0) + 1, tombstoneAt(store, slot) + 1);
    const heading = { key: address.key, user, time: isoTime(time) };
    const tier = draft.tier === "mutable" ? "mutable" : "permanent";
    const notes = tier === "mutable" ? [mutableNote(heading, value, seal)] : permanentNotes(heading, value, seal);
    transactions += notes.length;
    if (transactions > MAX_GROUP) {
      const problem = `These items need more than the ${MAX_GROUP} transactions that the chain takes all or none.`;
      throw new ColonyMemoryError("INPUT_TOO_LARGE", `${problem} Nothing was paid. Send fewer.`);
    }
    return { key: address.key, tier, value, time, notes };
  });
}

/** Leaves out what the chain already says, and gives each mutable step its asset. */
async function stillDue(chain: Chain, steps: Planned[]): Promise<Planned[]> {
  const isThere = ({ key, tier, value }: Planned): boolean => {
    const [fact] = standing(chain.mirror.stateOf(key));
    return fact?.tier === tier && fact.value === value && fact.assetId === (fact.assetId && chain.assetsOf(key)[0]);
  };
  const justConfirmed = ({ key }: Planned): boolean => chain.recovered.some((step) => step.key === key);
  // Writing needs only the node. Not writing needs the indexer's word that no other machine has changed the value.
  const needsProof = steps.some((step) => isThere(step) && !justConfirmed(step));
  try {
    const behind = await chain.refresh({ patient: needsProof });
    if (behind > 0 && needsProof) warnBehind(chain.store, behind);
  } catch (error) {
    if (needsProof || error instanceof NodeBehind || !hasCode(error, "CHAIN_UNAVAILABLE")) throw error;
    chain.store.warn("INDEXER_UNAVAILABLE", `Reading facts back needs the indexer. ${error.message}`);
  }
  return steps
    .filter((step) => !isThere(step))
    .map((step) => (step.tier === "mutable" ? { ...step, assetId: chain.assetsOf(step.key)[0] } : step));
}

/** Gives the copy what only this machine keeps, such as tags. `asked` is the row from when the write began. */
function finishCopy({ store, mirror }: Chain, draft: Draft, asked: Row | undefined, place: number): Written["fact"] {
  const { key } = addressOf(draft);
  const row = rowOf(store, draft);
  const fact = standing(mirror.stateOf(key)).find(({ tier, value }) => tier === draft.tier && value === draft.value);
  if (!fact || (row && isLocal(row.tier) && row.stamp !== asked?.stamp)) {
    const problem = `The value reached the chain, but another writer has changed ${quote(key)} meanwhile.`;
    throw new ColonyMemoryError("CONFLICT", `${problem} Recall it to see which value stands.`);
  }
  return writeFact(store, { ...draft, ...copyOf(key, fact) }, place).fact;
}

/** A key names one fact, so a permanent value ends the mutable one. The other way round cannot be had. */
async function leaveOtherTier(chain: Chain, { key, tier }: Planned): Promise<void> {
  const { store, mirror } = chain;
  if (tier === "mutable" && standing(mirror.stateOf(key)).length > 1) {
    store.warn("STILL_ON_CHAIN", `${quote(key)} also has an older permanent value, which this one outranks.`);
  }
  if (tier === "mutable" || chain.assetsOf(key).length === 0) return;
  try {
    await chain.readAccount();
    await destroyAssets(chain, key);
  } catch (error) {
    if (!hasCode(error, "CHAIN_UNAVAILABLE")) throw error;
    const problem = `${quote(key)} is permanent, but its old asset is not destroyed yet. Repeat the request to do that.`;
    store.warn("STILL_ON_CHAIN", `${problem} ${error.message}`);
  }
}

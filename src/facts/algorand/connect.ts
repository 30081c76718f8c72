import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Settings } from "../../config/settings.js";
import { randomHex } from "../../crypto/hash.js";
import { ColonyMemoryError, contended } from "../../errors.js";
import { isRunning } from "../../local/process.js";
import { scrub } from "../erase.js";
import { clearPending, readMeta, writeMeta } from "../schema.js";
import type { FactStore } from "../store.js";
import { Algod, isLocalNetwork } from "./algod.js";
import { Chain } from "./chain.js";
import { createIdentity, type Identity, readIdentity } from "./identity.js";
import { Mirror } from "./mirror.js";
import { endpointOf } from "./service.js";

/** A local node that is further back than this has started over. */
const MAX_LAG_ROUNDS = 10;
const LOCK = "chain lock";
/** The node, the indexer and KMD each get one timeout, so no living owner needs this many. */
const LEASE_TIMEOUTS = 5;

/** The identity that the settings name. One is made on first use, but never in place of one that was used. */
export async function identityFor(store: FactStore, { chain, dataDir }: Settings): Promise<Identity> {
  const path = chain.chainIdentity || join(dataDir, "chain-identity.json");
  let identity = readIdentity(path);
  if (!identity && store.hasChainCopies()) {
    const problem = `There are facts on the chain, but no identity at ${JSON.stringify(path)}.`;
    throw new ColonyMemoryError("FILE_ERROR", `${problem} Restore it, or set COLONY_MEMORY_CHAIN_IDENTITY.`);
  }
  if (!identity) {
    identity = await createIdentity(path);
    const made = `Made the wallet ${identity.address} in ${JSON.stringify(path)}.`;
    store.warn("NEW_IDENTITY", `${made} Back that file up: nothing else can read its facts on the chain.`);
  }
  await identity.check(store);
  return identity;
}

/** Connects, finds out what became of unanswered writes (waiting for those to `keys`), and runs `work`. */
export async function withChain<T>(
  store: FactStore,
  settings: Settings,
  identity: Identity,
  keys: string[],
  work: (chain: Chain) => Promise<T>,
): Promise<T> {
  const endpoint = endpointOf("algod", settings.chain);
  const algod = new Algod(endpoint, settings.network);
  try {
    const mirror = new Mirror(store);
    const [knownId, knownRound] = [mirror.head().id, mirror.knownRound()];
    const network = await algod.network();
    const isLocal = isLocalNetwork(network, endpoint.url);
    const id = `${network.genesisHash} ${identity.address} ${identity.fingerprint}`;
    const lag = knownRound - network.round;
    // A LocalNet that was reset has never seen the wallet. A node that only lags is waited for.
    const restarted =
      isLocal && lag > 0 && (lag > MAX_LAG_ROUNDS || (await algod.account(identity.address)).balance === 0);
    store.database.writing(() => {
      if (mirror.head().id === id && !restarted) return;
      mirror.reset(id);
      const kept = "This machine's copies of the facts there are kept; write them again to put them on this one.";
      if (knownId) store.warn("OTHER_CHAIN", `The network or the wallet is not the one used last. ${kept}`);
    });
    const chain = new Chain(store, settings, identity, algod, network, isLocal, id);
    await chain.catchUp(keys);
    const result = await work(chain);
    scrub(store);
    return result;
  } finally {
    await algod.close();
  }
}

/** One writer at a time, or two that both find no asset would each make one. */
export async function withWriteLock<T>(store: FactStore, timeoutSeconds: number, work: () => Promise<T>): Promise<T> {
  const { database } = store;
  const deadline = performance.now() + timeoutSeconds * 1000;
  for (;;) {
    const mine = `${process.pid} ${Date.now() + LEASE_TIMEOUTS * timeoutSeconds * 1000} ${randomHex(4)}`;
    const taken = database.writing(() => {
      const [owner = 0, until = 0] = (readMeta(database, LOCK) ?? "").split(" ").map(Number);
      if (isRunning(owner) && Date.now() < until) return false;
      writeMeta(database, LOCK, mine);
      return true;
    });
    if (taken) return work().finally(() => clearPending(database, LOCK, mine));
    if (performance.now() > deadline) throw contended("Another process is writing to the chain.");
    await sleep(20 + Math.random() * 60);
  }
}

/** `withChain`, for one writer at a time. */
export async function writingTo<T>(
  store: FactStore,
  settings: Settings,
  key: string,
  work: (chain: Chain) => Promise<T>,
): Promise<T> {
  const identity = await identityFor(store, settings);
  return withWriteLock(store, settings.network.timeoutSeconds, () => withChain(store, settings, identity, [key], work));
}

import { setTimeout as sleep } from "node:timers/promises";
import { randomHex } from "../../crypto/hash.js";
import { ColonyMemoryError } from "../../errors.js";
import { isRunning } from "../../local/process.js";
import { clearPending, readMeta, writeMeta } from "../schema.js";
import type { FactStore } from "../store.js";

const LOCK = "chain lock";
/** The node, the indexer and KMD each get one timeout, so no living owner needs this many. */
const LEASE_TIMEOUTS = 5;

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
    if (performance.now() > deadline) {
      throw new ColonyMemoryError("CONFLICT", "Another process is writing to the chain. Try again.", {
        retryable: true,
      });
    }
    await sleep(20 + Math.random() * 60);
  }
}

import { hasCode, isBadData } from "../../../errors.js";
import { hasV1Files } from "../../../format/v1/names.js";
import { liveIn } from "../../../format/v2/live.js";
import { parseV2Name, rootName } from "../../../format/v2/names.js";
import { leftoversOf } from "../../migration/unmigrated.js";
import type { VerifyReport } from "../../store.js";
import { verifyV1 } from "../../v1/verify.js";
import { foreignPacksProblem, unusedFiles } from "../garbage/collect.js";
import { type History, isFalseSignature } from "../history.js";
import type { Session } from "../session.js";
import type { Account } from "./reassemble.js";
import { rebuildRoot } from "./rebuild-root.js";
import { mendChain, reviveStrays } from "./repair-chain.js";

/** Null if the label has no root and never had one, so that format 1 is all there is to check. */
export async function verifyV2(session: Session, repair: boolean): Promise<VerifyReport | null> {
  const accounts: Account[] = [];
  const rootFault = await findRootFault(session);
  if (rootFault) {
    if (!repair) {
      // A root that vanished after this machine saw it has a name of its own.
      await session.unchecked().catch((error: unknown) => {
        if (!isBadData(error)) throw error;
      });
      return { snapshots: 0, problems: [rootFault.problem], repaired: [], lost: [] };
    }
    accounts.push(await rootFault.repair());
  }
  let history = await session.history();
  if (!history.reading.file) return null;
  let checked = await check(history.uncached());
  if (repair) {
    const unfinished = history.root.incomplete || session.cache.stranded.root() !== undefined;
    const strays = unusedFiles(history).foreign.length > 0 || (unfinished && !rootFault);
    for (const first of checked.damagedChains) accounts.push(await mendChain(session, first));
    if (strays) accounts.push(await reviveStrays(session));
    if (strays || checked.damagedChains.length > 0) {
      session.forget();
      history = await session.history();
      checked = await check(history.uncached());
    }
  }
  const leftovers = await leftoversOf(history);
  const old = leftovers && (await verifyV1(leftovers.view, [...leftovers.newer, ...leftovers.passed], repair));
  if (old) accounts.push(old);
  return {
    snapshots: checked.snapshots + (old?.snapshots ?? 0),
    problems: [...checked.problems, ...(old?.problems ?? [])],
    repaired: accounts.flatMap((account) => account.repaired),
    lost: accounts.flatMap((account) => account.lost),
  };
}

/** A damaged or missing root, and no other: one of a newer format or another key is not ours to replace. */
async function findRootFault(session: Session): Promise<{ problem: string; repair(): Promise<Account> } | undefined> {
  const listing = await session.list();
  const file = await session.repository.vault.get(rootName(session.label));
  const repair = (): Promise<Account> => rebuildRoot(session, file, listing);
  if (!file) {
    if (listing.some(({ name }) => parseV2Name(name)?.kind === "pack"))
      return { problem: "The root is missing.", repair };
    const inFormat1 = hasV1Files(listing) && !session.notes.seen(session.label);
    if (inFormat1 || !(await session.cachedRoot())) return undefined;
    return { problem: "The root is missing; this machine's cache holds a copy.", repair };
  }
  try {
    const { trusted } = await session.decode(file, listing);
    return isFalseSignature(trusted) ? { problem: trusted.message, repair } : undefined;
  } catch (error) {
    if (hasCode(error, "INTEGRITY_FAILED")) return { problem: error.message, repair };
    throw error;
  }
}

async function check(history: History): Promise<{ snapshots: number; problems: string[]; damagedChains: number[] }> {
  const problems: string[] = [];
  const damagedChains: number[] = [];
  let snapshots = 0;
  for (const chain of history.chains) {
    let reached = 0;
    try {
      for await (const step of history.steps(chain)) {
        history.repository.progress(`Checking snapshot ${snapshots + 1} of ${history.live.size}`);
        step.replay.verify(step.record.description.meta);
        reached++;
        try {
          await history.checkTrust(step);
          snapshots++;
        } catch (error) {
          if (!isBadData(error)) throw error;
          problems.push(error.message);
        }
      }
    } catch (error) {
      if (!isBadData(error)) throw error;
      problems.push(`${error.message} ${liveIn(history.root, chain) - reached} snapshots depend on it.`);
      if (error.code === "INTEGRITY_FAILED" && chain[0]) damagedChains.push(chain[0].first);
    }
  }
  const { foreign } = unusedFiles(history);
  if (foreign.length > 0) problems.push(foreignPacksProblem(history.label, foreign));
  return { snapshots, problems, damagedChains };
}

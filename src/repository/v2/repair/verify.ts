import { hasCode, ignoreBadData, isBadData, quoteSome } from "../../../errors.js";
import { liveIn } from "../../../format/v2/live.js";
import { allInFormat2, implyRoot, rootName } from "../../../format/v2/names.js";
import type { ListedFile, StoredFile } from "../../../vault/port.js";
import { joinedReports, type VerifyReport } from "../../store.js";
import { collect, removeFiles, strayFilesProblem, unusedFiles } from "../garbage/collect.js";
import { type History, isFalseSignature } from "../history.js";
import type { Session } from "../session.js";
import type { Account } from "./reassemble.js";
import { rebuildRoot } from "./rebuild-root.js";
import { commitRepair, planChainRepair } from "./repair-chain.js";
import { findStrays, mayHaveStrays, planTakingIn } from "./strays.js";

/** Finds a damaged or missing root, and no other: one of a newer format or another key is not ours to replace. */
export async function verifyRoot(session: Session, repair: boolean): Promise<VerifyReport> {
  // A repair must look before anything notes what it sees, such as a rollback that the user accepts.
  const reading = repair ? undefined : (await session.unchecked().catch(ignoreBadData))?.reading;
  if (reading?.file && !isFalseSignature(reading.trusted)) return joinedReports([]);
  const listing = await session.list();
  const file = await session.repository.vault.get(rootName(session.label));
  const problem = await rootProblem(session, file, listing);
  if (!problem) return joinedReports([]);
  return joinedReports([repair ? await rebuildRoot(session, file, listing) : { problems: [problem] }]);
}

async function rootProblem(session: Session, file: StoredFile | null, listing: ListedFile[]): Promise<string | false> {
  if (!file) {
    if (implyRoot(listing)) return "The root is missing.";
    const neverHadOne = !allInFormat2(listing) && !session.notes.seen(session.label);
    const cached = !neverHadOne && (await session.cachedRoot()) !== undefined;
    return cached && "The root is missing; this machine's cache holds a copy.";
  }
  try {
    const { trusted } = await session.decode(file, listing);
    return isFalseSignature(trusted) && trusted.message;
  } catch (error) {
    if (hasCode(error, "INTEGRITY_FAILED")) return error.message;
    throw error;
  }
}

/** Checks every snapshot under a sound root, from the vault itself, and looks for history outside it. */
export async function verifyHistory(session: Session, repair: boolean): Promise<VerifyReport> {
  let history = await session.history();
  if (!history.reading.file) return joinedReports([]);
  let checked = await check(history.uncached());
  const accounts: Account[] = [];
  const strays = history.root.incomplete || mayHaveStrays(session, history);
  if (repair && (strays || checked.damagedChains.length > 0)) {
    for (const first of checked.damagedChains) {
      accounts.push(await commitRepair(session, (current) => planChainRepair(session, current, first)));
    }
    if (strays) accounts.push(await takeInStrays(session));
    session.forget();
    history = await session.history();
    checked = await check(history.uncached());
  }
  const problems = checked.damagedChains.length > 0 ? namedStrays(history) : await strayProblems(session, history);
  return joinedReports([...accounts, checked, { problems }]);
}

async function takeInStrays(session: Session): Promise<Account> {
  const account = await commitRepair(session, async (history) =>
    planTakingIn(history, await findStrays(session, history, { aside: true })),
  );
  if (account.lost.length > 0) return account;
  session.cache.stranded.clear();
  const history = await session.history();
  const { copies } = unusedFiles(history);
  if (copies.length === 0) return account;
  const { unreadable, absent } = await findStrays(session, history);
  const needless = absent.length > 0 ? [] : copies.filter((copy) => !unreadable.includes(copy));
  await removeFiles(session, needless);
  await collect(session);
  const names = quoteSome(needless.map(({ name }) => name));
  return joinedReports([account, { repaired: needless.length > 0 ? [`The copies ${names} were removed.`] : [] }]);
}

function namedStrays(history: History): string[] {
  return [strayFilesProblem(history.label, unusedFiles(history))].filter((problem) => problem !== undefined);
}

async function strayProblems(session: Session, history: History): Promise<string[]> {
  if (!mayHaveStrays(session, history)) return [];
  const { warn } = session.repository;
  const [named] = namedStrays(history);
  if (named && unusedFiles(history).foreign.length > 0) return [named];
  const { absent, unproven, roots, unreadable } = await findStrays(session, history);
  if (unreadable.length > 0) {
    const names = quoteSome(unreadable.map(({ name }) => name));
    return [`${names} is named like the root, but is damaged or not trusted. Move it out of the vault.`];
  }
  const count = absent.length + unproven.length;
  const hidden = `${count} snapshots are not in the root.`;
  if (count > 0 && named) return [`${hidden} ${named}`];
  if (count > 0 && roots.length > 0) {
    return [
      `${hidden} This machine saw them in the vault: verify with repair brings them back, and prune forgets them.`,
    ];
  }
  if (named) warn("FOREIGN_PACKS", named);
  if (count > 0) {
    const cause = "A backup is under way or was cut short, or an older root was put back.";
    warn("FOREIGN_PACKS", `${hidden} ${cause} Before the next write, verify with repair takes them in.`);
  }
  return [];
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
  return { snapshots, problems, damagedChains };
}

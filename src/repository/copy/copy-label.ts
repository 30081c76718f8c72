import { sha256Hex } from "../../crypto/hash.js";
import { ColonyMemoryError, hasCode, quote } from "../../errors.js";
import { damaged } from "../../format/v2/framing.js";
import { rootName } from "../../format/v2/names.js";
import { sizeOf } from "../../limits.js";
import { inBatches } from "../../local/waiting.js";
import { freeBytesOf, unchangedSince } from "../../vault/port.js";
import { listLabel } from "../listing.js";
import { VaultNotes } from "../local/vault-notes.js";
import type { Repository } from "../store.js";
import { History, isFalseSignature } from "../v2/history.js";
import { Outdated } from "../v2/read-run.js";
import { Session } from "../v2/session.js";
import { Ledger } from "./ledger.js";
import type { Plan, Replacement, Side, Source, Upload } from "./plan.js";
import { planFormat1 } from "./plan-format-1.js";
import { planFormat2, rootEntry } from "./plan-format-2.js";

const PARALLEL_UPLOADS = 6;

export interface LabelCopy {
  label: string;
  /** Files. */
  copied: number;
  removed: number;
  bytes: number;
}

/** Makes the target's label the same as the source's, file by file. After any failure, a second run goes on. */
export async function copyLabel(from: Repository, to: Repository, label: string, dryRun: boolean): Promise<LabelCopy> {
  const ledger = new Ledger(from, to.vault, label);
  const tally = { label, copied: 0, removed: 0, bytes: 0 };
  const session = new Session(to, label);
  return session.retrying(async () => {
    // The target first: a rival copy then cannot make it look newer than the source.
    const target = await readSide(to, label);
    const source = await readSource(from, label);
    const noted = ledger.read();
    const v2 = await planFormat2(source, target, noted);
    const v1 = await planFormat1(source, target, noted);
    const plan = {
      stages: [...v2.stages, ...v1.stages],
      replacements: [...v2.replacements, ...v1.replacements],
      removals: [...v1.removals, ...v2.removals],
    };
    await checkQuota(target, plan);
    if (dryRun) return tallyOf(label, plan);
    await write(source, target, plan, tally);
    ledger.write({ root: rootEntry(source) ?? noted.root, ids: v1.ids });
    for (const name of plan.removals) await to.vault.remove(name);
    if (source.history instanceof History) session.followInCache(source.history.reading);
    if (source.root && v2.replacements.length > 0) await checkConditions(target, source.root.content);
    return { ...tally, removed: plan.removals.length };
  });
}

/** The root first, so that the listing holds every pack that it names, unless a commit has since removed one. */
async function readSide(repository: Repository, label: string): Promise<Side> {
  const root = await repository.vault.get(rootName(label));
  return { repository, label, root, listing: await listLabel(repository.vault, label) };
}

async function readSource(repository: Repository, label: string): Promise<Source> {
  try {
    const history = await new Session(repository, label).unchecked();
    const { file, listing, trusted } = history.reading;
    if (isFalseSignature(trusted)) throw trusted;
    return { repository, label, root: file, listing, history: file ? history : undefined };
  } catch (error) {
    if (!hasCode(error, "MISSING_SECRET", "DECRYPTION_FAILED")) throw error;
    // Nothing tells which packs this root names, but they are all in a listing made while it stood.
    const source = { ...(await readSide(repository, label)), history: error };
    if (!source.root || (await hasMoved(source))) throw new Outdated();
    const problem = `No secret here opens ${quote(label)}, so its files are taken unchecked.`;
    repository.warn("COPY_UNCHECKED", `${problem} Run verify on the copy, with the secret.`);
    return source;
  }
}

async function hasMoved({ repository, label, root }: Side): Promise<boolean> {
  return (await repository.vault.get(rootName(label)))?.content !== root?.content;
}

async function checkQuota({ repository: { vault }, label }: Side, plan: Plan): Promise<void> {
  const replaced = plan.replacements.reduce((total, { old }) => total + Buffer.byteLength(old?.content ?? ""), 0);
  const needed = tallyOf(label, plan).bytes - replaced;
  const free = vault.metered && needed > 0 ? freeBytesOf(await vault.usage()) : Infinity;
  if (needed <= free) return;
  const problem = `Copying ${quote(label)} needs ${needed} bytes and ${vault.location} has ${free} left.`;
  throw new ColonyMemoryError("QuotaExceeded", `${problem} New files arrive before old ones go. Prune the source.`);
}

function tallyOf(label: string, { stages, replacements, removals }: Plan): LabelCopy {
  const files = [...stages.flat(), ...replacements.map(({ content }) => ({ size: Buffer.byteLength(content) }))];
  return { label, copied: files.length, removed: removals.length, bytes: sizeOf(files) };
}

async function write(source: Source, target: Side, plan: Plan, tally: LabelCopy): Promise<void> {
  const count = (content: string): void => {
    tally.bytes += Buffer.byteLength(content);
    target.repository.progress(`Copying ${target.label}: ${++tally.copied} files`);
  };
  for (const stage of plan.stages) {
    await inBatches(stage, PARALLEL_UPLOADS, (file) => upload(source, target, file).then(count));
  }
  for (const replacement of plan.replacements) count(await replace(target, replacement));
}

async function upload(source: Source, target: Side, { name, sha256 }: Upload): Promise<string> {
  const file = await source.repository.vault.get(name);
  if (!file || (sha256 !== undefined && sha256Hex(file.content) !== sha256)) {
    // A file that only a listing named has been deleted since.
    if (sha256 === undefined || (await hasMoved(source))) throw new Outdated();
    throw damaged(`Pack ${quote(name)}`, file ? "it does not match its sha256" : "it is missing");
  }
  // A name stands for one content for ever, so this can only replace a damaged file.
  await target.repository.vault.put(name, file.content);
  return file.content;
}

async function replace({ repository }: Side, { name, content, old }: Replacement): Promise<string> {
  if (!(await repository.vault.put(name, content, unchangedSince(old)))) throw new Outdated();
  return content;
}

/** A backup proves this only for a root that it creates, and this root was copied. */
async function checkConditions({ repository, label }: Side, content: string): Promise<void> {
  const { vault, warn } = repository;
  if (await new VaultNotes(repository).proveConditions(rootName(label), content)) return;
  warn(
    "CONDITIONS_IGNORED",
    `${vault.location} ignores conditional writes. Restore from it, but do not back up to it.`,
  );
}

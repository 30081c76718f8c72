import { isDeepStrictEqual } from "node:util";
import { hasCode, quote } from "../../../errors.js";
import type { Content } from "../../../format/attributes.js";
import { digestOf } from "../../../format/canonical.js";
import { checkDocuments } from "../../../format/documents.js";
import { originOf } from "../../../format/origin.js";
import type { Pin } from "../../../format/pins.js";
import { PurgeRecorder } from "../../../format/purges.js";
import { type Redaction, Redactor } from "../../../format/redact.js";
import { describe, type Meta } from "../../../format/v2/record.js";
import type { Root } from "../../../format/v2/root.js";
import { contentOf, type Step, verifiedContent } from "../history.js";
import type { Session } from "../session.js";
import { erase } from "./erase.js";
import type { Revision } from "./rewrite.js";

/** Of a text that the record of its purge does not give away. */
const UNGUESSABLE_LENGTH = 12;

/** Returns how many snapshots changed. Their ids stay. */
export async function purge(session: Session, redaction: Redaction, dryRun: boolean): Promise<number> {
  const { keys, warn, progress } = session.repository;
  const redactor = new Redactor(redaction);
  const recorder = new PurgeRecorder(redactor, redaction.names);
  const changesIn = (step: Step): { content: Content | undefined; meta: Meta } | undefined => {
    const { meta, manifest } = step.record.description;
    const origin = meta.origin ?? manifest?.origin;
    const said = { message: meta.message ?? undefined, origin: originOf(origin) };
    const cleaned = {
      message: said.message && redactor.text(said.message),
      origin: originOf(origin, (text) => redactor.text(text)),
    };
    const content = redactor.content(contentOf(step));
    return content || !isDeepStrictEqual(said, cleaned) ? { content, meta: { ...meta, ...cleaned } } : undefined;
  };
  const amend = (root: Root): Root => {
    const pins = new Map([...root.pins].map(([seq, pin]) => [seq, redactedPin(pin, redactor, redaction.names)]));
    const purges = recorder.addTo(root.purges);
    return isDeepStrictEqual([pins, purges], [root.pins, root.purges]) ? root : { ...root, pins, purges };
  };
  const surveyed = new Set<number>();
  const revise = async (step: Step): Promise<Revision | undefined> => {
    const change = changesIn(step);
    if (!change) return undefined;
    const { description } = step.record;
    progress(`Purging ${description.meta.snapshot_id}`);
    // Damage must not come out with a fresh hash, nor a forgery with our signature.
    const before = verifiedContent(step);
    const claim = (await session.history()).claim(description, () => step.replay.names());
    const trusted = await keys.isTrusted(claim).catch((error: unknown) => {
      if (hasCode(error, "SIGNATURE_INVALID")) return false;
      throw error;
    });
    const signer = trusted ? keys.signer : undefined;
    if (description.signature && !signer) {
      warn(
        "SIGNATURE_DROPPED",
        "Purged snapshots lost their signatures, as there is no key, or they were not trusted.",
      );
    }
    if (!surveyed.has(step.record.seq)) recorder.see(before.documents);
    const content = change.content ?? before;
    checkDocuments(content.documents);
    const meta = { ...change.meta, ...digestOf(content.documents) };
    return { description: describe(meta, content, session.label, signer), content };
  };

  const history = await session.history();
  // Another machine takes in a purge's record once, so it must be whole when the first of several rounds writes it.
  for (const chain of dryRun || history.chains.length > 1 ? history.chains : []) {
    for await (const step of history.steps(chain)) {
      if (!changesIn(step)) continue;
      surveyed.add(step.record.seq);
      if (!dryRun) recorder.see(contentOf(step).documents);
    }
  }
  if (dryRun) return surveyed.size;
  const { revised } = await erase(session, { revise, amend });
  if (revised > 0 && !history.reading.encrypted && (redaction.text?.length ?? Infinity) < UNGUESSABLE_LENGTH) {
    const problem = "The root keeps a hash of the text, and one this short can be guessed by whoever reads the vault.";
    warn("PURGE_GUESSABLE", `${problem} If it is a password or a PIN, change it.`);
  }
  return revised;
}

/** The wipe guard's reasons name documents. */
function redactedPin(pin: Pin, redactor: Redactor, names: ReadonlySet<string> = new Set()): Pin {
  const { kind, reason } = pin;
  if (reason === undefined) return pin;
  const namesOne = [...names].some((name) => reason.includes(name) || reason.includes(quote(name)));
  return namesOne ? { kind } : { kind, reason: redactor.text(reason) };
}

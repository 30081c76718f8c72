import * as z from "zod/mini";
import { readIdentity } from "../../config/keys.js";
import { Cipher } from "../../crypto/age.js";
import { asColonyMemoryError, ColonyMemoryError, hasCode, invalidArguments, quote } from "../../errors.js";
import { rewrapDataKey } from "../../facts/data-key.js";
import { Keys } from "../../repository/keys.js";
import { everyStore } from "../../repository/open.js";
import { rekeyStates } from "../../sync/state-file.js";
import { operation } from "../operation.js";
import { option, strings } from "../schemas.js";
import { repositoryOf } from "../stores.js";

export default operation({
  summary: "Change the secret or the recipients of every encrypted label, keeping all history.",
  effect: "destroy",
  faces: ["library"],
  args: z.strictObject({
    new_secret_file: option(z.string(), "A file from keygen, to replace the secret that is set.", { value: "FILE" }),
    recipient: option(strings(), "An age recipient to add.", { value: "KEY" }),
    drop_recipient: option(strings(), "An age recipient to remove.", { value: "KEY" }),
  }),
  result: z.object({ labels: strings(), snapshots: z.int(), did_key: z.optional(z.string()) }),
  examples: [{ new_secret_file: "new.key" }],

  // Both secrets decrypt while it runs, so a run that was stopped can be repeated.
  async run({ new_secret_file: file, recipient: add = [], drop_recipient: drop = [] }, context) {
    const newSecret = file === undefined ? undefined : readIdentity(file, "--new-secret-file");
    const { settings, warn } = context;
    const { secret } = settings;
    if (!secret)
      throw new ColonyMemoryError("MISSING_SECRET", "rekey needs the present secret in COLONY_MEMORY_SECRET.");
    const old = await Cipher.open([secret]);
    const keys = await Keys.load(
      { ...settings, secret: newSecret ?? secret, recipients: [...settings.recipients, ...add] },
      secret,
    );
    const { cipher = old } = keys;
    if (drop.some((recipient) => cipher.recipients.includes(recipient))) {
      throw invalidArguments(
        "--drop-recipient names our own key, or one that COLONY_MEMORY_RECIPIENTS or --recipient would add again.",
      );
    }
    const dropped = [...drop, old.recipient];
    const unmet = new Set(drop);
    const change = (recipients: string[]): string[] => {
      for (const recipient of recipients) unmet.delete(recipient);
      return [...new Set([...cipher.recipients, ...recipients.filter((one) => !dropped.includes(one))])];
    };
    const result = { labels: [] as string[], snapshots: 0, did_key: keys.signer?.did };
    let locked: ColonyMemoryError | undefined;
    const repository = { ...(await repositoryOf(context)), keys };
    const stores = await everyStore(repository);
    for (const store of stores) {
      context.progress(`Encrypting ${store.label} anew`);
      try {
        const count = await store.rekey(change);
        if (count === null) warn("NOT_ENCRYPTED", `${quote(store.label)} is not encrypted. migrate encrypts it.`);
        else result.labels.push(store.label);
        result.snapshots += count ?? 0;
        await rekeyStates(repository, store.label);
      } catch (error) {
        if (!hasCode(error, "DECRYPTION_FAILED")) unfinished(error);
        warn(error.code, `Left as it is: ${error.message}`);
        locked = error;
      }
    }
    // A source that has stored nothing yet may still have versions that wait.
    for (const { label } of settings.sources.filter(
      (source) => !stores.some((store) => store.label === source.label),
    )) {
      await rekeyStates(repository, label).catch(unfinished);
    }
    if (locked && result.labels.length === 0) throw locked;
    for (const recipient of unmet) {
      // By its place, as it may be a secret given in place of its public key.
      const problem = `--drop-recipient ${drop.indexOf(recipient) + 1} is a recipient of no label, so it shut nobody out.`;
      warn("NO_MATCH", `${problem} Unless an earlier run dropped it, check the key.`);
    }
    if (newSecret && newSecret !== secret) {
      await rewrapDataKey(settings.dataDir, old, cipher).catch(unfinished);
      const init = "Run `colony-memory init --secret-file` with that file now, for the hooks and a new recovery sheet.";
      const next = settings.sources.length > 0 ? init : "Set the new secret now.";
      warn("NEW_SECRET", `${next} On any other machine that keeps facts, run this same command first.`);
    }
    return result;
  },
});

function unfinished(error: unknown): never {
  const failure = asColonyMemoryError(error);
  throw failure.retold(
    `${failure.message} The rekey is unfinished: keep both secrets, and run the same command again.`,
  );
}

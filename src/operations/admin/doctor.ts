import { join } from "node:path";
import * as z from "zod/mini";
import { Attention, Checks } from "../../agents/health/checks.js";
import { examineKeys, examineOthers, examineSettings, examineSetUp } from "../../agents/health/machine.js";
import { examineSource } from "../../agents/health/source.js";
import {
  checkNoRefusal,
  examineAge,
  examineLabel,
  examineQuota,
  USUAL_MAX_AGE_DAYS,
} from "../../agents/health/vault.js";
import { ownPathsOf } from "../../config/settings.js";
import { bestEffort, invalidArguments, quote } from "../../errors.js";
import { factsFolder, hasDataKey } from "../../facts/data-key.js";
import { openFacts } from "../../facts/open.js";
import { countUnsynced } from "../../facts/sync/sync.js";
import { MemoryFolder } from "../../files/memory-folder.js";
import type { LabelStore } from "../../repository/label.js";
import { isReserved, storedLabel } from "../../repository/label-name.js";
import { everyStore } from "../../repository/open.js";
import type { Usage } from "../../vault/port.js";
import { memoryIn } from "../automatic-memory.js";
import { Context } from "../context.js";
import { operation } from "../operation.js";
import { option } from "../schemas.js";
import { repositoryOf } from "../stores.js";

export default operation({
  summary: "Tell what would be lost if this machine died now. Exits 1 if something needs attention.",
  effect: "read",
  faces: ["library"],
  args: z.strictObject({
    max_age: option(
      z.number(),
      "How long changes may stay unsaved. Default: 7. With no folder to compare, how old the last backup may be.",
      { value: "DAYS" },
    ),
  }),
  result: z.object({
    ok: z.boolean(),
    checks: z.array(
      z.object({ check: z.string(), ok: z.boolean(), message: z.string(), code: z.optional(z.string()) }),
    ),
  }),
  examples: [{}],

  async run({ max_age: maxAgeDays }, context) {
    if (maxAgeDays !== undefined && maxAgeDays <= 0) {
      throw invalidArguments("--max-age must be a number of days, above 0.");
    }
    const found = new Checks();
    await examine(found, context, maxAgeDays);
    const warnings = context.warnings.splice(0).map((warning) => ({ check: "warning", ok: false, ...warning }));
    const checks = [...found.all, ...warnings];
    return { ok: checks.every((check) => check.ok), checks };
  },

  print: ({ checks }, terminal) =>
    terminal.table(
      checks.map(({ check, ok, message }) => [
        ok ? terminal.paint("green", "ok") : terminal.paint("red", "attention"),
        terminal.line(check),
        terminal.line(message),
      ]),
    ),
  failed: ({ ok }) => !ok,
});

/** Changes nothing in the vault. A check that cannot run is left out, after the one that says why. */
async function examine(checks: Checks, context: Context, maxAgeDays: number | undefined): Promise<void> {
  await checks.add("settings", () => examineSettings(context.settings));
  const settings = bestEffort(() => context.settings);
  if (!settings) return;
  const { dataDir, sources } = settings;
  await checks.add("secret", () => examineKeys(settings, context.options));
  if (settings.facts.mode !== "off" && hasDataKey(join(factsFolder(dataDir), "default"))) {
    await checks.add("facts", () => examineFacts(context));
  }
  const stores = await examineVault(checks, context);
  if (stores) await examineLabels(checks, stores, context, maxAgeDays);
  const repository = stores && (await repositoryOf(context));
  for (const source of sources) {
    const examination = {
      dataDir,
      repository,
      ownPaths: ownPathsOf(context.options),
      maxAgeDays: maxAgeDays ?? USUAL_MAX_AGE_DAYS,
    };
    await checks.add(`source ${source.label}`, () => examineSource(source, examination));
  }
  if (sources.length > 0) await examineSetUp(checks, dataDir, sources);
  await examineOthers(checks, sources);
}

async function examineFacts(context: Context): Promise<string> {
  const store = await openFacts(context);
  const [state, unsynced] = [`${store.count()} facts open.`, countUnsynced(store)];
  if (unsynced === 0) return state;
  return `${state} Durable ones that only this machine has: ${unsynced}. \`colony-memory memory-sync\` saves them.`;
}

async function examineVault(checks: Checks, context: Context): Promise<LabelStore[] | undefined> {
  let usage: Usage | undefined;
  await checks.add("sign-in", async () => {
    const vault = await context.vault();
    usage = await vault.usage();
    return `${vault.location} answers.`;
  });
  if (!usage) return undefined;
  await checks.add("quota", examineQuota.bind(null, usage));
  let stores: LabelStore[] | undefined;
  await checks.add("labels", async () => {
    stores = await everyStore(await repositoryOf(context));
    return `${stores.length} in the vault.`;
  });
  return stores;
}

async function examineLabels(checks: Checks, stores: LabelStore[], context: Context, maxAgeDays?: number) {
  const { settings, options } = context;
  for (const store of stores) await checks.add(`label ${store.label}`, () => examineLabel(store, settings));
  await checks.add("last backup", async () => {
    checkNoRefusal(settings);
    const wanted = options.label ? storedLabel(options.label, "read", context.warn) : undefined;
    const isSynced = settings.sources.some(({ label }) => (wanted ?? label) === label);
    if (isSynced) return "Each source tells its own.";
    // With a folder, its label. Otherwise the one backed up last: others may be archives.
    const store = await newestOf(stores, wanted ?? (settings.memoryDir && settings.label));
    if (!store)
      throw new Attention(
        `There is no readable backup${wanted ? ` of ${quote(wanted)}` : ""}. Run \`colony-memory backup\`.`,
      );
    // What is left out is no finding, so those warnings go to a context of their own.
    const onDisk = settings.memoryDir ? await memoryIn(new MemoryFolder(options), new Context(options)) : undefined;
    return examineAge(store, onDisk?.documents, maxAgeDays);
  });
}

async function newestOf(stores: LabelStore[], preferred: string | undefined): Promise<LabelStore | undefined> {
  const dated: { store: LabelStore; time: number }[] = [];
  for (const store of stores.filter(({ label }) => !isReserved(label) && (preferred ?? label) === label)) {
    // The label's own check has told why it cannot be read.
    const time = (await store.summary().catch(() => undefined))?.last_backup_at;
    if (time) dated.push({ store, time: Date.parse(time) });
  }
  return dated.sort((left, right) => right.time - left.time)[0]?.store;
}

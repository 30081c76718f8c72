import { existsSync, mkdtempSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import { expandPath, type Options, stateFolders, vaultName } from "../../config/settings.js";
import { asColonyMemoryError, ColonyMemoryError, fileError, invalidArguments, quote } from "../../errors.js";
import { factsFolder, hasDataKey } from "../../facts/data-key.js";
import { openFacts } from "../../facts/open.js";
import { owedRestoreMarker, restoreOwed } from "../../files/memory-folder.js";
import { bestEffort, makePrivateFolder } from "../../local/private-file.js";
import { Keys } from "../../repository/keys.js";
import type { LabelStore } from "../../repository/label.js";
import { isReserved, storedLabel } from "../../repository/label-name.js";
import { everyStore } from "../../repository/open.js";
import type { Usage } from "../../vault/port.js";
import type { Context } from "../context.js";
import { operation } from "../operation.js";
import { option } from "../schemas.js";
import { repositoryOf } from "../stores.js";

const DAY_MS = 24 * 3600 * 1000;
const NEARLY_FULL = 0.9;

interface Check {
  check: string;
  ok: boolean;
  message: string;
  code?: string;
}

/** Throws a finding that has no error code of its own. */
class Attention extends Error {}

export default operation({
  summary: "Check the settings, the vault, the secret and the last backup. Exits 1 if something needs attention.",
  effect: "read",
  faces: ["library"],
  args: z.strictObject({
    max_age: option(z.number(), "How old the last backup may be. Default: 7.", { value: "DAYS" }),
  }),
  result: z.object({
    ok: z.boolean(),
    checks: z.array(
      z.object({ check: z.string(), ok: z.boolean(), message: z.string(), code: z.optional(z.string()) }),
    ),
  }),
  examples: [{}],

  async run({ max_age: maxAgeDays = 7 }, context) {
    if (maxAgeDays <= 0) throw invalidArguments("--max-age must be a number of days, above 0.");
    const checks = await examine(context, maxAgeDays);
    checks.push(...context.warnings.splice(0).map((warning) => ({ check: "warning", ok: false, ...warning })));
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
async function examine(context: Context, maxAgeDays: number): Promise<Check[]> {
  const { options } = context;
  const checks: Check[] = [];
  const check = async (name: string, examine: () => Promise<string> | string): Promise<boolean> => {
    try {
      checks.push({ check: name, ok: true, message: await examine() });
      return true;
    } catch (error) {
      const { code, message } =
        error instanceof Attention ? { code: undefined, message: error.message } : asColonyMemoryError(error);
      checks.push({ check: name, ok: false, message, code });
      return false;
    }
  };

  await check("settings", () => examineSettings(context, options));
  if (!bestEffort(() => context.settings)) return checks;
  await check("secret", () => examineKeys(context, options));
  const { facts, dataDir } = context.settings;
  if (facts.mode !== "off" && hasDataKey(join(factsFolder(dataDir), "default"))) {
    await check("facts", async () => `${(await openFacts(context)).count()} facts open.`);
  }
  let usage: Usage | undefined;
  await check("sign-in", async () => {
    const vault = await context.vault();
    usage = await vault.usage();
    return `${vault.location} answers.`;
  });
  if (!usage) return checks;
  await check("quota", examineQuota.bind(null, usage));
  let stores: LabelStore[] = [];
  const listed = await check("labels", async () => {
    stores = await everyStore(await repositoryOf(context));
    return `${stores.length} in the vault.`;
  });
  if (!listed) return checks;
  const times = new Map<string, string | null>();
  for (const store of stores) await check(`label ${store.label}`, () => examineLabel(store, context, times));
  await check("last backup", () => examineAge(times, context, options, maxAgeDays));
  return checks;
}

function examineSettings({ settings }: Context, options: Options): string {
  const { vault, dataDir, memoryDir } = settings;
  try {
    makePrivateFolder(dataDir);
    rmSync(mkdtempSync(join(dataDir, "doctor-")), { recursive: true });
  } catch (error) {
    throw fileError("write in", dataDir, error);
  }
  if (memoryDir && !statSync(memoryDir, { throwIfNoEntry: false })?.isDirectory()) {
    throw new ColonyMemoryError("INVALID_CONFIG", `COLONY_MEMORY_DIR, ${quote(memoryDir)}, is not a folder.`);
  }
  const marker = memoryDir && owedRestoreMarker(stateFolders(options).dataDir, memoryDir);
  if (marker && existsSync(marker)) throw restoreOwed(memoryDir, marker);
  return `The vault is ${vaultName(vault)}, and local state is in ${dataDir}.`;
}

async function examineKeys({ settings }: Context, { secretFile }: Options): Promise<string> {
  const keys = await Keys.load(settings);
  keys.checkCanWrite();
  if (secretFile && process.platform !== "win32" && statSync(expandPath(secretFile)).mode & 0o044) {
    throw new Attention("Other users can read COLONY_MEMORY_SECRET_FILE. Run chmod 600 on it.");
  }
  if (keys.cipher) return `Backups are encrypted, and signed as ${keys.signer?.did}.`;
  return "None is set, so backups are not encrypted. `colony-memory keygen` makes one.";
}

function examineQuota({ quota_bytes: quota, used_bytes: used }: Usage): string {
  if (!quota) return `${used} bytes are used, and the vault states no quota.`;
  const state = `${used} of ${quota} bytes are used (${Math.round((100 * used) / quota)}%).`;
  if (used >= quota * NEARLY_FULL) throw new Attention(`${state} Prune old snapshots, or copy to a larger vault.`);
  return state;
}

async function examineLabel(
  store: LabelStore,
  { settings }: Context,
  times: Map<string, string | null>,
): Promise<string> {
  const { label, format, encrypted, snapshots, last_backup_at: time } = await store.summary();
  if (!isReserved(label)) times.set(label, time);
  if (snapshots > 0) await store.read(undefined, { verify: true, uncached: true });
  const migrate = `Run \`colony-memory migrate --label ${label}\`.`;
  if (settings.secret && !encrypted) throw new Attention(`It is not encrypted, so backups to it fail. ${migrate}`);
  if (format === 1 && settings.format !== 1) {
    const unless = "If the Python library still reads it, set COLONY_MEMORY_FORMAT=1.";
    throw new Attention(`It is still in format 1, which stores every snapshot whole. ${migrate} ${unless}`);
  }
  const state = `${snapshots} snapshots in format ${format}${encrypted ? ", encrypted" : ""}`;
  return snapshots > 0 ? `${state}; the newest restores.` : `${state}.`;
}

/** Of the label that is set, else of the one backed up last: others may be archives. */
function examineAge(times: Map<string, string | null>, context: Context, options: Options, maxDays: number): string {
  const wanted = options.label ? storedLabel(options.label, "read", context.warn) : undefined;
  const [newest] = [...times]
    .flatMap(([label, time]) => (time && (wanted ?? label) === label ? [{ label, time }] : []))
    .sort((left, right) => Date.parse(right.time) - Date.parse(left.time));
  if (!newest) throw new Attention(`There is no readable backup${wanted ? ` of ${quote(wanted)}` : ""}. Run backup.`);
  const days = (context.now().getTime() - Date.parse(newest.time)) / DAY_MS;
  const state = `${quote(newest.label)} was backed up at ${newest.time}`;
  if (days <= maxDays) return `${state}.`;
  throw new Attention(`${state}, ${Math.floor(days)} days ago. If the memory has changed since, backups have stopped.`);
}

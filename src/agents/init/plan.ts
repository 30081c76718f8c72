// All that `init` decides. It reads the machine and the vault, and changes neither.

import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import type { Options } from "../../config/options.js";
import { configPath, expandPath, homeFolder, settingPath, stateFolders } from "../../config/paths.js";
import { ownPathsOf, resolveSettings, type Settings } from "../../config/settings.js";
import type { Source } from "../../config/sources.js";
import { generateSecret } from "../../crypto/age.js";
import { hasCode, quote, type Warn } from "../../errors.js";
import { pathWithin } from "../../files/paths.js";
import type { Repository } from "../../repository/store.js";
import { type Catalogue, plainLabels, readCatalogue } from "./catalogue.js";
import { addedSource, chooseSources } from "./choose-sources.js";
import { secretPath, sheetPath, usualSecretPath } from "./recovery-sheet.js";
import { describeSurvey, type Survey, sharesDisk, survey } from "./survey.js";

type Dialogue = typeof import("./dialogue.js");

const SAME_DISK =
  "The vault is on the same disk as the memory. It undoes a bad edit, but would be lost with this machine.";
const NOTHING_TO_BRING =
  "This vault listed no source, so nothing came back from it. If something should, check --vault.";

interface Wishes {
  add?: string;
  label?: string;
  heartbeat?: string;
}

/** What `init` finds when it starts. */
export interface Surroundings {
  options: Options;
  warn: Warn;
  inVault<T>(options: Options, work: (repository: Repository) => Promise<T>): Promise<T>;
}

export interface Plan {
  /** With the secret itself, and the sources. */
  options: Options;
  settings: Settings;
  sources: Source[];
  /** Made before any change, since a folder that cannot be scanned must not become a source. */
  surveys: Survey[];
  catalogue: Catalogue;
  /** What the user should know before going on. */
  cautions: string[];
  /** The file that the user gave, or else `keptSecret`. */
  secretFile: string;
  /** The one that hooks read. */
  keptSecret: string;
  sheet: string;
}

export async function planInit(wishes: Wishes, context: Surroundings, dialogue?: Dialogue): Promise<Plan> {
  const added = wishes.add ? addedSource(expandPath(wishes.add), wishes.label, context.warn) : undefined;
  const folder = dirname(configPath(context.options));
  const { dataDir, cacheDir } = stateFolders(context.options);
  const sourcesWith = (catalogue: Catalogue): Source[] =>
    chooseSources(
      { saved: resolveSettings(context.options).sources, catalogue, added, ownFolders: [folder, dataDir, cacheDir] },
      context.warn,
    );
  let given: Options = {
    ...context.options,
    ...(wishes.heartbeat !== undefined && { heartbeat: wishes.heartbeat || undefined }),
  };
  // An earlier run may have been killed after it made a secret.
  if (!given.secret && !given.secretFile && existsSync(usualSecretPath(folder)))
    given.secretFile = usualSecretPath(folder);

  const here = sourcesWith(new Map());
  dialogue?.begin(survey(here, ownPathsOf(given)).flatMap(describeSurvey));
  given = { ...given, ...(await dialogue?.askVault(given)) };
  const { catalogue, plain } = await readVault(given, context).catch(async (error: unknown) => {
    if (!dialogue || !hasCode(error, "MISSING_SECRET", "DECRYPTION_FAILED")) throw withAdvice(error);
    given = { ...given, ...(await dialogue.askSecret()) };
    return readVault(given, context).catch((again: unknown) => Promise.reject(withAdvice(again)));
  });
  const sources = sourcesWith(catalogue);
  dialogue?.show(
    "From the vault",
    sources.filter(({ label }) => catalogue.has(label)).map(({ label, dir }) => `${label}  ${dir}`),
  );

  const secret = resolveSettings(given).secret ?? (await generateSecret());
  const options = { ...given, vault: given.vault || "colony", secret, secretFile: undefined, sources };
  const settings = resolveSettings(options);
  const cautions = [...plain.map(adviceOnPlainLabel), ...(sharesDisk(settings.vault, sources) ? [SAME_DISK] : [])];
  if (catalogue.size === 0 && (given.secret || given.secretFile)) cautions.unshift(NOTHING_TO_BRING);
  for (const caution of cautions) dialogue?.warn(caution);
  const givenFile = given.secretFile && settingPath("secretFile", given.secretFile);
  const keptSecret = givenFile && staysPut(givenFile, folder) ? givenFile : secretPath(folder, secret);
  return {
    options,
    settings,
    sources,
    surveys: survey(sources, ownPathsOf(given)),
    catalogue,
    cautions,
    secretFile: givenFile || keptSecret,
    keptSecret,
    sheet: sheetPath(folder),
  };
}

/** A recovery sheet, or a file on a stick or in a temporary folder, will be gone when a hook needs it. */
function staysPut(secretFile: string, ownFolder: string): boolean {
  const isSheet = secretFile === sheetPath(dirname(secretFile));
  return !isSheet && [homeFolder(), ownFolder].some((folder) => pathWithin(folder, secretFile));
}

/** With local state of its own, which it throws away. */
async function readVault(options: Options, { inVault }: Surroundings) {
  const { vault } = resolveSettings(options);
  const home = mkdtempSync(join(tmpdir(), "colony-memory-"));
  try {
    return await inVault(
      { ...options, home, ...(vault.kind === "folder" && { vault: vault.path }) },
      async (repository) => ({ catalogue: await readCatalogue(repository), plain: await plainLabels(repository) }),
    );
  } finally {
    rmSync(home, { recursive: true, force: true });
  }
}

function adviceOnPlainLabel(label: string): string {
  const problem = `The label ${quote(label)} is not encrypted, so with a secret its backups and restores fail here.`;
  return `${problem} If it is this machine's, run \`colony-memory migrate --adopt --label ${label}\` after init.`;
}

function withAdvice(error: unknown): unknown {
  if (!hasCode(error, "MISSING_SECRET", "DECRYPTION_FAILED")) return error;
  const problem = error.code === "MISSING_SECRET" ? "holds encrypted memory" : "is encrypted for another secret";
  const advice = "Run init again with --secret-file and its secret or recovery sheet, or choose another --vault.";
  return error.retold(`This vault ${problem}. Nothing was changed. ${advice}`);
}

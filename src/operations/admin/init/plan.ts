// All that `init` decides. It reads the machine and the vault, and changes neither.
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { type Catalogue, pathWithin, plainLabels, readCatalogue } from "../../../agents/catalogue.js";
import { addedSource, chooseSources } from "../../../agents/choose-sources.js";
import { secretPath, sheetPath, usualSecretPath } from "../../../agents/recovery-sheet.js";
import { describeSurvey, SAME_DISK, type Survey, sharesDisk, survey } from "../../../agents/survey.js";
import type { Options } from "../../../config/options.js";
import { configPath, expandPath, homeFolder, settingPath, stateFolders } from "../../../config/paths.js";
import { ownPathsOf, resolveSettings, type Settings } from "../../../config/settings.js";
import type { Source } from "../../../config/sources.js";
import { generateSecret } from "../../../crypto/age.js";
import { hasCode, quote } from "../../../errors.js";
import { Context } from "../../context.js";
import { repositoryOf } from "../../stores.js";

type Dialogue = typeof import("../../../agents/dialogue.js");

interface Wishes {
  add?: string | undefined;
  label?: string | undefined;
  heartbeat?: string | undefined;
  hooks?: boolean | undefined;
  timer?: boolean | undefined;
}

export interface Plan {
  /** With the secret itself, and the sources. */
  options: Options;
  settings: Settings;
  sources: Source[];
  surveys: Survey[];
  catalogue: Catalogue;
  /** What the user should know before going on. */
  cautions: string[];
  /** The file that the user gave, or else `keptSecret`. */
  secretFile: string;
  /** The one that hooks read. */
  keptSecret: string;
  hadSecret: boolean;
  sheet: string;
  hooks: boolean;
  timer: boolean;
}

export async function planInit(wishes: Wishes, context: Context, dialogue: Dialogue | undefined): Promise<Plan> {
  const added = wishes.add ? addedSource(expandPath(wishes.add), wishes.label, context.warn) : undefined;
  const folder = dirname(configPath(context.options));
  const { dataDir, cacheDir } = stateFolders(context.options);
  const sourcesWith = (catalogue: Catalogue): Source[] =>
    chooseSources(
      { saved: context.settings.sources, catalogue, added, ownFolders: [folder, dataDir, cacheDir] },
      context.warn,
    );
  let given: Options = {
    ...context.options,
    ...(wishes.heartbeat !== undefined && { heartbeat: wishes.heartbeat || undefined }),
  };
  const show = (title: string, sources: Source[]): void =>
    dialogue?.show(
      title,
      sources.flatMap((source) => describeSurvey(source.dir, survey(source, ownPathsOf(given)))),
    );
  // An earlier run may have been killed after it made a secret.
  if (!given.secret && !given.secretFile && existsSync(usualSecretPath(folder)))
    given.secretFile = usualSecretPath(folder);

  const here = sourcesWith(new Map());
  dialogue?.begin();
  show("On this machine", here);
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
  for (const caution of cautions) dialogue?.warn(caution);
  const givenFile = given.secretFile && settingPath("secretFile", given.secretFile);
  const keptSecret = givenFile && staysPut(givenFile, folder) ? givenFile : secretPath(folder, secret);
  return {
    options,
    settings,
    sources,
    surveys: sources.map((source) => survey(source, ownPathsOf(given))),
    catalogue,
    cautions,
    secretFile: givenFile || keptSecret,
    keptSecret,
    hadSecret: Boolean(given.secret || given.secretFile),
    sheet: sheetPath(folder),
    hooks: wishes.hooks !== false,
    timer: wishes.timer !== false,
  };
}

/** A recovery sheet, or a file on a stick or in a temporary folder, will be gone when a hook needs it. */
function staysPut(secretFile: string, ownFolder: string): boolean {
  const isSheet = secretFile === sheetPath(dirname(secretFile));
  return !isSheet && [homeFolder(), ownFolder].some((folder) => pathWithin(folder, secretFile));
}

/** With local state of its own, which it throws away. */
async function readVault(options: Options, { acceptRollback }: Context) {
  const { vault } = resolveSettings(options);
  const home = mkdtempSync(join(tmpdir(), "colony-memory-"));
  const reader = new Context(
    { ...options, home, ...(vault.kind === "folder" && { vault: vault.path }) },
    { caller: "command", acceptRollback },
  );
  try {
    const repository = await repositoryOf(reader);
    return { catalogue: await readCatalogue(repository), plain: await plainLabels(repository) };
  } finally {
    await reader.close();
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

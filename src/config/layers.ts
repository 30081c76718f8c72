import { type Options, optionsFromVariables, withoutQuotes } from "./options.js";
import { configPath, hasConfigPath, withFullPaths } from "./paths.js";
import { savedOptions } from "./saved.js";
import { invalidSetting, OPTION_NAMES, type OptionName } from "./variables.js";
import { bucketOf, COLONY_BASE, S3_OPTIONS, type S3Names, s3Family } from "./vault-target.js";

const OWN_S3 = Object.values(S3_OPTIONS.own);
const AWS = Object.values(S3_OPTIONS.aws);
const keysOf = ({ keyId, secretKey, token }: S3Names): OptionName[] => [keyId, secretKey, token];

/** Whoever gives one of a group speaks for all of it. */
const GROUPS: OptionName[][] = [["secret", "secretFile"], keysOf(S3_OPTIONS.own), keysOf(S3_OPTIONS.aws)];

/** A saved credential goes only to the server that it was saved with. */
const CREDENTIALS: [server: OptionName, credentials: OptionName[]][] = [
  ["apiBase", ["apiKey"]],
  ["s3EndpointUrl", keysOf(S3_OPTIONS.own)],
  ["awsEndpointUrl", keysOf(S3_OPTIONS.aws)],
  ["algodUrl", ["algodToken"]],
  ["indexerUrl", ["indexerToken"]],
  ["kmdUrl", ["kmdToken"]],
];

/** These belong to one run, or say where the file is. A saved label would hide that of a source. */
const NEVER_SAVED: OptionName[] = [
  "label",
  "memoryDir",
  "runtime",
  "session",
  "brief",
  "configFile",
  "xdgConfigHome",
  "appData",
];

/** The variables over the saved settings. With a `prefix`, only the variables whose names start with it. */
export function optionsFromEnvironment(prefix = ""): Options {
  return prefix ? optionsFromVariables(prefix) : optionsUnder({});
}

/** Flags over variables over the saved settings. */
export function optionsUnder(flags: Options): Options {
  return overSaved(over(withoutQuotes(flags), optionsFromVariables()));
}

/** Those of a copy's destination: the source's, except where a variable is also set with TO_ before its name. */
export function destinationOptions(source: Options, vault: string): Options {
  const to = optionsFromVariables("TO_");
  const { apiKey, ...variables } = optionsFromVariables();
  const shared = { ...without(source, [...OWN_S3, ...AWS]), ...only(variables, [...OWN_S3, ...AWS]), apiKey, vault };
  const options = overSaved(over(only(to, ["apiKey", "apiBase", ...OWN_S3, ...AWS]), withoutQuotes(shared)));
  return givesAny(to, AWS) && !givesAny(to, OWN_S3) ? without(options, OWN_S3) : options;
}

/** What to save so that a process with no variables, in any folder, has these options. Stale members are undefined. */
export function settingsToSave(options: Options): Options {
  const usesS3 = bucketOf(options.vault) !== undefined;
  const s3 = S3_OPTIONS[s3Family(options)];
  // Under our own names, so that the AWS_* of an agent that runs a hook cannot take their place.
  const pinned = Object.entries(S3_OPTIONS.own).map(([part, option]) => [
    option,
    usesS3 ? options[s3[part as keyof typeof s3]] : undefined,
  ]);
  const unused: OptionName[] = (options.vault || "colony") === "colony" ? AWS : [...AWS, "apiKey", "apiBase"];
  const lasting = OPTION_NAMES.filter((option) => !NEVER_SAVED.includes(option));
  return without({ ...withFullPaths(options, lasting), ...Object.fromEntries(pinned) }, unused);
}

function overSaved(given: Options): Options {
  const saved = hasConfigPath(given) ? savedOptions(given) : undefined;
  if (!saved && given.configFile) {
    throw invalidSetting("configFile", `names ${JSON.stringify(configPath(given))}, which does not exist`);
  }
  return saved ? over(given, forSameServers(withoutQuotes(saved), given)) : given;
}

function forSameServers(saved: Options, given: Options): Options {
  const known: Options = { ...saved, apiBase: saved.apiBase || COLONY_BASE };
  const address = (url: unknown): string => String(url).replace(/\/+$/, "");
  const moved = CREDENTIALS.filter(([server]) => given[server] && address(given[server]) !== address(known[server]));
  const otherBucket = given.vault !== undefined && bucketOf(given.vault) !== bucketOf(saved.vault);
  return without(saved, [
    ...moved.flatMap(([, credentials]) => credentials),
    ...(otherBucket ? [...OWN_S3, ...AWS] : []),
  ]);
}

function over(upper: Options, lower: Options): Options {
  const spokenFor = GROUPS.filter((group) => givesAny(upper, group)).flat();
  const given = Object.entries(upper).filter(([, value]) => value !== undefined);
  return { ...without(lower, spokenFor), ...Object.fromEntries(given) };
}

function givesAny(options: Options, names: OptionName[]): boolean {
  return names.some((name) => options[name]);
}

function only(options: Options, names: OptionName[]): Options {
  return Object.fromEntries(names.map((name) => [name, options[name]]));
}

function without(options: Options, names: OptionName[]): Options {
  return { ...options, ...only({}, names) };
}

/**
 * A hook has its runtime's variables. Those of an earlier set-up may name another vault or another secret,
 * while the sources belong to the saved ones.
 */
export function unattendedOptions(): Options {
  const options = optionsUnder({});
  const saved = savedOptions(options);
  if (!saved) return options;
  // The agent's own Colony key may be that of another account, and so of another vault.
  const access: OptionName[] = givesAny(saved, ["apiKey", "s3AccessKeyId"]) ? ["apiKey", "apiBase", ...OWN_S3] : [];
  if (options.vault === saved.vault)
    return { ...options, ...only(saved, ["secret", "secretFile", "format", ...access]) };
  return { ...saved, home: options.home, configFile: configPath(options), machine: options.machine };
}

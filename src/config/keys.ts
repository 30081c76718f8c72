import { readFileSync } from "node:fs";
import { ColonyMemoryError, systemCode } from "../errors.js";
import type { Options } from "./options.js";
import { expandPath, settingPath } from "./paths.js";
import { invalidSetting, variableOf } from "./variables.js";

export function secret({ secret: text, secretFile }: Options): string | undefined {
  const direct = text ? identityIn(text, variableOf("secret")) : undefined;
  const filed = secretFile ? readIdentity(settingPath("secretFile", secretFile), variableOf("secretFile")) : undefined;
  if (direct && filed && direct !== filed) throw invalidSetting("secret", "and its _FILE differ; set only one");
  return direct ?? filed;
}

/** The age identity in a key file. `source` names the setting; the path is left out, as it may be a pasted secret. */
export function readIdentity(path: string, source: string): string {
  const file = expandPath(path);
  let text: string;
  try {
    // An identity is ASCII, so dropping zero bytes reads PowerShell's UTF-16 too.
    text = readFileSync(file, "latin1").replaceAll("\0", "");
  } catch (error) {
    throw new ColonyMemoryError("INVALID_CONFIG", `${source} names a file that cannot be read (${systemCode(error)}).`);
  }
  return identityIn(text, source);
}

function identityIn(text: string, source: string): string {
  const [identity, another] = new Set(text.replace(/#.*/g, "").match(/AGE-SECRET-KEY-[A-Z0-9-]+/g));
  if (identity && !another) return identity;
  const problem = `${source} must hold one age identity, as \`colony-memory keygen\` prints it.`;
  throw new ColonyMemoryError("INVALID_CONFIG", problem);
}

export function seed(given: string): Buffer {
  if (/^[0-9a-f]{64}$/i.test(given)) return Buffer.from(given, "hex");
  if (/^[\w+/-]{43}=?$/.test(given)) return Buffer.from(given, "base64url");
  throw invalidSetting("signingSeed", "must be 32 bytes: 64 hex digits, or 43 characters of base64url");
}

export function trustedKeys(given: Options["trust"]): string[] {
  const keys = listed(given);
  // A list of only commas must not switch enforcement off.
  const blank = typeof given === "string" && given !== "" && keys.length === 0;
  if (!blank && keys.every((key) => /^did:key:z6Mk[1-9A-HJ-NP-Za-km-z]{44}$/.test(key))) return keys;
  throw invalidSetting("trust", "must list ed25519 keys (did:key:z6Mk…), separated by commas");
}

export function listed(given: string | string[] | undefined): string[] {
  return (typeof given === "string" ? given.split(/[\s,"']+/) : (given ?? [])).filter(Boolean);
}

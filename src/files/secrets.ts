import { bestEffort } from "../errors.js";
import { parseObject } from "../format/json.js";

const SECRET_NAME = anyOf([
  /\.env(?!\.(example|sample|template)$)(\..*)?|\.envrc/,
  /.*\.(env|pem|key|p12|pfx|jks|keystore)/,
  /id_(rsa|dsa|ecdsa|ed25519)/,
  /\.(ssh|aws|gnupg|netrc|npmrc|pypirc|pgpass|git-credentials)/,
  /credentials|recovery-sheet\.txt|mcp-tokens|secrets\.ya?ml|token\.pickle/,
  /(auth|auth-profiles|tokens|secrets|client_secret.*|webhook_subscriptions|bws_cache)\.json/,
  /(.*[._-])?(token|oauth|creds|credentials)\.json/,
]);
/** What editors, people and programs add to the name of a copy. */
const COPY_ENDING = /([._-](bak|backup|old|orig|save|tmp|swp)([._-]?\d[\dTZ._-]*)?|\.\d+|~)$/i;
const COPY_MARK = /( copy( \d+)?| \(\d+\)|[._-](bak|backup|old))(?=\.json$)/i;

/** A key or a file of tokens is short. */
const MAX_SECRET_BYTES = 32_768;
const IDENTITY = /AGE-SECRET-KEY-1[A-Z0-9]{58}/i;
const PRIVATE_KEY = /^\s*-----BEGIN [A-Z ]*PRIVATE KEY/;
/** Comments and code fences, which do not make a note of what they surround. */
const WRAPPING = /^[^\S\r\n]*(?:(?:#|\/\/|```|~~~).*|\/\*[\s\S]*?\*\/)/gm;
/** A key, or a setting as a shell or PowerShell has it. */
const KEY_FILE_LINE = /^(["']?AGE-SECRET-KEY-[A-Z0-9-]+["']?\s*(#|$)|(export |set |\$env:)?\w+ ?=)/i;
const PEM_LINE = /^(-----.*|[\w+/=]+)$/;
const JSON_LINE = /^(["{}\]]|\[\s*([{"]|$)|[-\d.]+,?$)/;
const TOKEN_MEMBER = /"((access|refresh)_?token|private_key)"\s*:\s*"[^"]{20}/i;
/** A file with none of these need not be decoded. */
const TELLTALE = /SECRET-KEY|PRIVATE.KEY|token"/i;

function anyOf(patterns: RegExp[]): RegExp {
  return new RegExp(`^(?:${patterns.map(({ source }) => source).join("|")})$`, "i");
}

/** Whether a file or a folder is named as credentials are, or as a copy of them. */
export function isSecretName(baseName: string): boolean {
  if (SECRET_NAME.test(baseName)) return true;
  const original = baseName.replace(COPY_ENDING, "").replace(COPY_MARK, "");
  return original !== baseName && isSecretName(original);
}

/** A private key or a JSON file of tokens, under any name. A note that speaks of one is not. */
export function isSecretFile(bytes: Buffer): boolean {
  if (bytes.length > MAX_SECRET_BYTES) return false;
  // Keys are ASCII, so without zero bytes and a byte order mark they read the same in every encoding.
  const read = (encoding: BufferEncoding): string => bytes.toString(encoding).replaceAll("\0", "");
  if (!TELLTALE.test(read("latin1"))) return false;
  const text = read("utf8").replace(/^[\ufeff\ufffd]+/, "");
  const bare = text.replace(WRAPPING, "");
  const holdsOnly = (kind: RegExp): boolean => (bare.match(/\S(.*\S)?/g) ?? []).every((line) => kind.test(line));
  if (PRIVATE_KEY.test(text) || (PRIVATE_KEY.test(bare) && holdsOnly(PEM_LINE))) return true;
  const hasIdentity = IDENTITY.test(text);
  if (hasIdentity && holdsOnly(KEY_FILE_LINE)) return true;
  const isJson = /^\s*\{/.test(text) || (/^\s*[[{]/.test(bare) && holdsOnly(JSON_LINE));
  return isJson && (hasIdentity || TOKEN_MEMBER.test(text)) && !hasEntries(bare);
}

/** Such as a memory or a log, which is worth more than the one entry that quotes a secret. */
function hasEntries(text: string): boolean {
  const list: unknown = bestEffort(() => JSON.parse(text));
  if (Array.isArray(list)) return list.length > 1;
  const [first = "", second] = text.trim().split("\n", 2);
  return second !== undefined && parseObject(first) !== null;
}

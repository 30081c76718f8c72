import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import ignore, { type Ignore } from "ignore";
import { ColonyMemoryError, fileError } from "../errors.js";
import { documentOf, readableText } from "../text/binary-form.js";
import { type Boundary, realLocation } from "./paths.js";

export const IGNORE_FILE = ".colony-memory-ignore";
/** Ends the name of a file that a restore is still writing. */
export const STAGED_SUFFIX = ".colony-memory-tmp";

const rules = (patterns: string): Ignore => ignore({ allowRelativePaths: true }).add(patterns.split(/\s+/));

const CLUTTER = rules(`.git node_modules *.lock *.lck .~lock.*# *${STAGED_SUFFIX}`);
const SECRETS = rules(`.env .env.* *.env .envrc !.env.example !.env.sample !.env.template
  auth.json auth-profiles.json credentials credentials.json .credentials.json secrets.json secrets.yaml secrets.yml
  *.pem *.key *.p12 *.pfx *.jks *.keystore id_rsa id_dsa id_ecdsa id_ed25519
  .ssh .aws .gnupg .netrc .npmrc .pypirc .pgpass .git-credentials`);

/** `wanted` is what a pattern brings back, whatever it holds. */
export type Verdict = "take" | "wanted" | "excluded" | "clutter" | "secret";

/** Decides what is backed up from one source. The user's patterns outrank the defaults. */
export class Filter {
  readonly #patterns: Ignore;
  readonly #broughtBack: Ignore;
  readonly #pathsBroughtBack: string[];
  readonly #endings: string[] | undefined;

  constructor(patterns: string[], extensions?: string[]) {
    const composed = patterns.map((pattern) => pattern.normalize());
    const deliberate = composed.filter(liftsDefaults);
    const compile = (lines: string[]): Ignore => ignore({ ignorecase: false, allowRelativePaths: true }).add(lines);
    this.#patterns = compile(composed);
    this.#broughtBack = compile(deliberate);
    this.#pathsBroughtBack = deliberate.map((pattern) => pattern.replace(/^!\/?/, ""));
    this.#endings = extensions?.map((extension) => extension.toLowerCase().replace(/^\*?\.?/, "."));
  }

  /** `name` is relative to the source, and ends in a slash for a folder. `inherited` is its folder's verdict. */
  judge(name: string, inherited: Verdict = "take"): Verdict {
    const { ignored, unignored } = this.#patterns.test(name.normalize());
    if (ignored) return "excluded";
    if (unignored && this.#broughtBack.test(name.normalize()).unignored) return "wanted";
    const wantedType = name.endsWith("/") || this.#endings?.some((ending) => name.toLowerCase().endsWith(ending));
    if (wantedType === false && !unignored) return "excluded";
    if (inherited === "secret" || inherited === "clutter") return inherited;
    return defaultVerdict(name.slice(name.lastIndexOf("/", name.length - 2) + 1));
  }

  /** Whether a pattern names something inside this folder, which the defaults leave out. */
  reachesInto(folder: string): boolean {
    return this.#pathsBroughtBack.some((pattern) => pattern.startsWith(folder.normalize()));
  }
}

/** `!auth.json` and `!*.pem` mean a secret. `!*.json`, as in a list of wanted types, does not. */
function liftsDefaults(pattern: string): boolean {
  if (!pattern.startsWith("!")) return false;
  const segments = pattern.slice(1).trim().split("/").filter(Boolean);
  const namesDefault = (segment: string): boolean =>
    ["", "x"].some((filler) => defaultVerdict(segment.replaceAll("*", filler) || "x") !== "take");
  return !/[*?[]/.test(segments.at(-1) ?? "*") || segments.some(namesDefault);
}

export function defaultVerdict(baseName: string): Verdict {
  return CLUTTER.ignores(baseName) ? "clutter" : SECRETS.ignores(baseName) ? "secret" : "take";
}

/** A private key under any name, such as the file that `keygen --out` wrote. */
export function isKeyFile(document: string): boolean {
  return /^((#.*\r?\n){0,8}AGE-SECRET-KEY-[A-Z0-9-]+\s*$|-----BEGIN [A-Z ]*PRIVATE KEY)/.test(document);
}

/** The patterns in a folder's ignore file, in whatever encoding it was saved. */
export function ignoreFileIn(folder: string, boundary: Boundary): string[] {
  const path = realLocation(join(folder, IGNORE_FILE));
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats) return [];
    if (!stats.isFile() || !boundary.holds(path)) {
      throw new ColonyMemoryError("FILE_ERROR", `${IGNORE_FILE} must be a regular file within the memory folder.`);
    }
    return readableText(documentOf(readFileSync(path)))
      .replace(/^\ufeff+/, "")
      .split("\n");
  } catch (error) {
    throw fileError("read", path, error);
  }
}

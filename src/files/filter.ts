import ignore, { type Ignore } from "ignore";
import { foldersOf } from "./names.js";
import { isSecretName } from "./secrets.js";

const CLUTTER = /^(\.git|node_modules|\.DS_Store|\.~lock\..*#|.*\.(lock|lck))$/i;
const CACHE = /^(\.venv|__pycache__|\.(cache|tox|nox|(pytest|mypy|ruff)_cache|ipynb_checkpoints)|.*\.pyc)$/;
/** What a virtual environment or a cache of any name holds at its top. */
export const CACHE_MARKERS: ReadonlySet<string> = new Set(["pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"]);

/** `wanted` is what a pattern brings back, whatever it holds. */
export type Verdict = "take" | "wanted" | "excluded" | "type" | "clutter" | "cache" | "secret";

export function isTaken(verdict: Verdict): verdict is "take" | "wanted" {
  return verdict === "take" || verdict === "wanted";
}

/** Decides by name what is backed up from one source. The user's patterns outrank the defaults. */
export class Filter {
  readonly #patterns: Ignore | undefined;
  readonly #broughtBack: Ignore | undefined;
  readonly #pathsBroughtBack: string[];
  readonly #endings: string[] | undefined;

  constructor(patterns: string[], extensions?: string[]) {
    const composed = patterns.map((pattern) => pattern.normalize());
    const deliberate = composed.filter(liftsDefaults);
    this.#patterns = compile(composed);
    this.#broughtBack = compile(deliberate);
    this.#pathsBroughtBack = deliberate.map((pattern) => pattern.replace(/^!\/?/, ""));
    this.#endings = extensions?.map((extension) => extension.toLowerCase().replace(/^\*?\.?/, "."));
  }

  /** `name` is relative to the source, and ends in a slash for a folder. `inherited` is its folder's verdict. */
  judge(name: string, inherited: Verdict = "take"): Verdict {
    const match = this.#patterns?.test(name.normalize());
    if (match?.ignored) return "excluded";
    if (match?.unignored && this.#broughtBack?.test(name.normalize()).unignored) return "wanted";
    const isFolder = name.endsWith("/");
    const wantedType = isFolder || this.#endings?.some((ending) => name.toLowerCase().endsWith(ending));
    if (wantedType === false && !match?.unignored) return "type";
    if (!isTaken(inherited)) return inherited;
    return defaultVerdict(name.slice(name.lastIndexOf("/", name.length - 2) + 1, isFolder ? -1 : undefined));
  }

  /** Whether a folder is walked: it is taken, or a pattern names something in it that the defaults leave out. */
  enters(folder: string, verdict: Verdict): boolean {
    if (isTaken(verdict)) return true;
    return verdict !== "excluded" && this.#pathsBroughtBack.some((pattern) => pattern.startsWith(folder.normalize()));
  }

  /** Whether a walk would take a file of this name. */
  takes(name: string): boolean {
    let verdict: Verdict = "take";
    for (const folder of foldersOf(name)) {
      verdict = this.judge(folder, verdict);
      if (!this.enters(folder, verdict)) return false;
    }
    return isTaken(this.judge(name, verdict));
  }
}

function compile(patterns: string[]): Ignore | undefined {
  return patterns.length > 0 ? ignore({ ignorecase: false, allowRelativePaths: true }).add(patterns) : undefined;
}

/** `!auth.json` and `!*.pem` mean a secret. `!*.json`, as in a list of wanted types, does not. */
function liftsDefaults(pattern: string): boolean {
  if (!pattern.startsWith("!")) return false;
  const segments = pattern.slice(1).trim().split("/").filter(Boolean);
  const namesDefault = (segment: string): boolean =>
    ["", "x"].some((filler) => defaultVerdict(segment.replaceAll("*", filler) || "x") !== "take");
  return !/[*?[]/.test(segments.at(-1) ?? "*") || segments.some(namesDefault);
}

function defaultVerdict(baseName: string): Verdict {
  if (CLUTTER.test(baseName)) return "clutter";
  if (CACHE.test(baseName)) return "cache";
  return isSecretName(baseName) ? "secret" : "take";
}

import type { Options } from "../config/options.js";
import { resolveSettings, type Settings } from "../config/settings.js";
import { InvalidSetting } from "../config/variables.js";
import { type Answer, failure, invalidArguments, type Warn, type Warning } from "../errors.js";
import { openVault } from "../vault/open.js";
import type { Vault } from "../vault/port.js";

/**
 * Who asks. A model may have written a request, so only a command may lower trust.
 * A `tool` call is a request from a model that may have no other way to the disk.
 */
export type Caller = "command" | "request" | "tool";

export interface ContextOptions {
  caller?: Caller;
  /** Takes the place of the vault that the settings name. The caller closes it. */
  vault?: Vault;
  /** The command line's --accept-rollback. */
  acceptRollback?: boolean;
  /** Hears what long work is doing. */
  progress?: (step: string) => void;
  /** The face prints JSON piece by piece, and so takes a result with undecoded texts. Any other gets strings. */
  printsUndecoded?: boolean;
  /** The result is shown to a person. */
  onTerminal?: boolean;
  /** Reads what is piped to a command. */
  piped?: () => Buffer;
  /** What an error calls a setting that came by other means than its variable. */
  settingNames?: Partial<Record<keyof Options, string>>;
}

/** Everything that one run of one operation may touch. */
export class Context {
  readonly caller: Caller;
  readonly acceptRollback: boolean;
  readonly warnings: Warning[] = [];
  readonly progress: (step: string) => void;
  /** Undefined unless this is a command whose stdin is not a terminal. */
  readonly piped: (() => Buffer) | undefined;
  readonly #given: Vault | undefined;
  #settings: Settings | undefined;
  #opened: Promise<Vault> | undefined;

  constructor(
    readonly options: Options,
    { caller = "request", acceptRollback = false, vault, progress = () => undefined, piped }: ContextOptions = {},
  ) {
    this.caller = caller;
    this.acceptRollback = acceptRollback;
    this.progress = progress;
    this.piped = piped;
    this.#given = vault;
  }

  /** Checked at first use, so that a wrong setting does not stop the commands that find and mend it. */
  get settings(): Settings {
    this.#settings ??= resolveSettings(this.options);
    return this.#settings;
  }

  /** The folder that the paths in the arguments must stay within. A person's command has none. */
  boundary(): string | undefined {
    const { memoryDir } = this.settings;
    if (this.caller === "tool" && !memoryDir) {
      const problem = "A path needs COLONY_MEMORY_DIR in the server's settings.";
      throw invalidArguments(`${problem} Leave the path out, or ask the user to set that.`);
    }
    return this.caller === "command" ? undefined : memoryDir;
  }

  readonly warn: Warn = (code, message) => {
    const repeated = this.warnings.some((warning) => warning.code === code && warning.message === message);
    if (!repeated) this.warnings.push({ code, message });
  };

  readonly now = (): Date => new Date();

  async vault(): Promise<Vault> {
    if (this.#given) return this.#given;
    if (!this.#opened) this.progress("Working with the vault");
    this.#opened ??= openVault(this.settings, this.acceptRollback);
    return this.#opened;
  }

  async close(): Promise<void> {
    const vault = await this.#opened?.catch(() => undefined);
    await vault?.close?.();
  }
}

/** Gives `work` a context, and wraps its result or its failure, with the warnings. Never throws. */
export async function envelope<Result>(
  options: Options,
  contextOptions: ContextOptions | undefined,
  work: (context: Context) => Promise<Result>,
): Promise<Answer<Result>> {
  const context = new Context(options, contextOptions);
  const warnings = (): Pick<Answer, "warnings"> => (context.warnings.length > 0 ? { warnings: context.warnings } : {});
  try {
    return { status: "ok", result: await work(context), ...warnings() };
  } catch (error) {
    const named = error instanceof InvalidSetting ? error.naming(contextOptions?.settingNames?.[error.option]) : error;
    return { ...failure(named), ...warnings() };
  } finally {
    await context.close();
  }
}

import type { Settings } from "../config/settings.js";
import type { Warn, Warning } from "../errors.js";
import { openVault } from "../vault/open.js";
import type { Vault } from "../vault/port.js";

/** Who asks. A model may have written a request, so only a command may lower trust. */
export type Origin = "request" | "command";

export interface ContextOptions {
  origin?: Origin;
  /** Takes the place of the vault that the settings name. The caller closes it. */
  vault?: Vault;
  /** The command line's --accept-rollback. */
  acceptRollback?: boolean;
  /** Hears what long work is doing. */
  progress?: (step: string) => void;
}

/** Everything that one run of one action may touch. */
export class Context {
  readonly origin: Origin;
  readonly acceptRollback: boolean;
  readonly warnings: Warning[] = [];
  readonly progress: (step: string) => void;
  readonly #given: Vault | undefined;
  #opened: Promise<Vault> | undefined;

  constructor(
    readonly settings: Settings,
    { origin = "request", acceptRollback = false, vault, progress = () => undefined }: ContextOptions = {},
  ) {
    this.origin = origin;
    this.acceptRollback = acceptRollback;
    this.progress = progress;
    this.#given = vault;
  }

  readonly warn: Warn = (code, message) => {
    const repeated = this.warnings.some((warning) => warning.code === code && warning.message === message);
    if (!repeated) this.warnings.push({ code, message });
  };

  readonly now = (): Date => new Date();

  async vault(): Promise<Vault> {
    if (this.#given) return this.#given;
    this.#opened ??= openVault(this.settings);
    return this.#opened;
  }

  async close(): Promise<void> {
    await this.#opened?.then(
      (vault) => vault.close?.(),
      () => undefined,
    );
  }
}

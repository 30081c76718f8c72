import { asColonyMemoryError } from "../../errors.js";

interface Check {
  check: string;
  ok: boolean;
  message: string;
  code?: string | undefined;
}

/** A finding that needs attention. It names the command that mends it. */
export class Attention extends Error {
  constructor(
    message: string,
    readonly code?: string,
  ) {
    super(message);
  }
}

export class Checks {
  readonly all: Check[] = [];

  /** `examine` says how things are, or throws. */
  async add(check: string, examine: () => Promise<string> | string): Promise<void> {
    try {
      this.all.push({ check, ok: true, message: await examine() });
    } catch (error) {
      this.#fail(check, error);
    }
  }

  /** The things to examine. If they cannot be listed, that is the finding. */
  subjects<T>(check: string, list: () => T[]): T[] {
    try {
      return list();
    } catch (error) {
      this.#fail(check, error);
      return [];
    }
  }

  #fail(check: string, error: unknown): void {
    const { code, message } = error instanceof Attention ? error : asColonyMemoryError(error);
    this.all.push({ check, ok: false, message, code });
  }
}

export const daysSince = (time: string): number => (Date.now() - Date.parse(time)) / 86_400_000;

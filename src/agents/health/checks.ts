import { asColonyMemoryError } from "../../errors.js";

export interface Check {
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

  /** `examine` says how things are, or throws. Returns whether all is well. */
  async add(check: string, examine: () => Promise<string> | string): Promise<boolean> {
    try {
      this.all.push({ check, ok: true, message: await examine() });
      return true;
    } catch (error) {
      const { code, message } = error instanceof Attention ? error : asColonyMemoryError(error);
      this.all.push({ check, ok: false, message, code });
      return false;
    }
  }
}

export const daysSince = (time: string, now: Date): number => (now.getTime() - Date.parse(time)) / 86_400_000;

import { isatty } from "node:tty";
import { invalidArguments } from "../../operations/arguments.js";
import { doctor } from "../../operations/doctor.js";
import { printAnswer } from "../cli/print.js";
import { inertLine, paint, table } from "../cli/terminal.js";
import { STDOUT, writeAll } from "../stdio.js";
import type { Invocation } from "./define.js";

const DEFAULT_MAX_AGE_DAYS = 7;

/** The findings are its result, so they go to stdout also when it exits 1. */
export async function run({ flags, options, contextOptions }: Invocation): Promise<number> {
  const maxAge = Number(flags["max-age"] ?? DEFAULT_MAX_AGE_DAYS);
  if (!(maxAge > 0)) throw invalidArguments("--max-age must be a number of days, above 0.");
  const checks = await doctor(options, { ...contextOptions, progress: undefined }, maxAge);
  const ok = checks.every((check) => check.ok);
  if (flags.json || !isatty(STDOUT)) {
    return printAnswer({ status: "ok", result: { ok, checks } }, { command: "doctor", flags }) || Number(!ok);
  }
  const rows = checks.map(({ check, ok, message }) => [
    ok ? paint("green", "ok") : paint("red", "attention"),
    inertLine(check),
    inertLine(message),
  ]);
  writeAll(STDOUT, `${table(rows)}\n`);
  return Number(!ok);
}

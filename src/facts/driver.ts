import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import type Libsql from "libsql";
import { ColonyMemoryError, systemCode } from "../errors.js";
import { bestEffort } from "../local/private-file.js";

let driver: typeof Libsql | undefined;

export function loadDriver(): typeof Libsql {
  // To learn whether the C library is glibc, libsql asks for a whole process report. That takes a tenth of a
  // recall's time, and looks up the name of every open socket. So while it loads, a short answer stands in.
  const { getReport } = process.report;
  if (!driver && runsOnGlibc()) process.report.getReport = () => ({ header: { glibcVersionRuntime: "2" } });
  try {
    driver ??= createRequire(import.meta.url)("libsql") as typeof Libsql;
    return driver;
  } catch (error) {
    const problem = `Facts need the libsql package, which cannot be loaded (${systemCode(error) ?? "unknown cause"}).`;
    const advice = "Install colony-memory again, with optional dependencies.";
    throw new ColonyMemoryError("INVALID_CONFIG", `${problem} ${advice}`);
  } finally {
    process.report.getReport = getReport;
  }
}

function runsOnGlibc(): boolean {
  return bestEffort(() => readFileSync("/proc/self/maps", "latin1").includes("/libc.so.6")) ?? false;
}

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { finished } from "../test/support/agent.js";
import { median } from "./support.js";

// Node cannot ask for a child's resource usage, so Python starts the command and times it.
const PYTHON = execFileSync("python3", ["-c", "import sys; print(sys.executable)"], { encoding: "utf8" }).trim();
const WRAPPER = `
import os, sys, time
start = time.perf_counter()
_, status, used = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
figures = [(time.perf_counter() - start) * 1e3, (used.ru_utime + used.ru_stime) * 1e3, used.ru_maxrss * 1024 / 1e6]
print("\\n" + str([os.waitstatus_to_exitcode(status), *figures]), end="", file=sys.stderr)`;

/** One whole process: its exit code and output, `ms` and `cpu` in milliseconds, and `peak` resident MB (on Linux). */
export async function attempt(command, { env, home }, input = "") {
  const child = spawn(PYTHON, ["-I", "-S", "-c", WRAPPER, ...command], { env, cwd: home });
  const output = finished(child);
  child.stdin.end(input);
  const { code: started, stdout, stderr } = await output;
  assert.equal(started, 0, `${command[0]} could not be started. Is it on PATH?`);
  const end = stderr.lastIndexOf("\n");
  const [code, ms, cpu, peak] = JSON.parse(stderr.slice(end));
  return { code, stdout, stderr: stderr.slice(0, end), ms, cpu, peak };
}

/** The same, of a process that must succeed. */
export async function measure(command, agent, input) {
  const result = await attempt(command, agent, input);
  assert.equal(result.code, 0, `${command.join(" ")}: ${result.stdout.slice(0, 500)}${result.stderr.slice(0, 500)}`);
  return result;
}

export const bareNode = (agent) => measure([process.execPath, "-e", "0"], agent);

/** The median of each figure, for each piece of work. They take turns, so that a busy machine slows all alike. */
export async function mediansInTurns(rounds, works) {
  const results = works.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, work] of works.entries()) results[index].push(await work(round));
  }
  const medianOf = (runs, figure) => [figure, median(runs.map((run) => run[figure]))];
  const figuresOf = ([run]) => Object.keys(run).filter((name) => typeof run[name] === "number");
  return results.map((runs) => Object.fromEntries(figuresOf(runs).map((figure) => medianOf(runs, figure))));
}

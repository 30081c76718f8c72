import { spawn } from "node:child_process";
import { finished } from "../test/support/agent.js";

// Node cannot ask for a child's resource usage, so Python starts the command.
const WRAPPER = `
import resource, subprocess, sys
subprocess.run(sys.argv[1:])
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)`;

/** The answer, and the peak resident size in MB (on Linux). */
export async function withPeakMemory(command, agent, input) {
  const child = spawn("python3", ["-c", WRAPPER, ...command], {
    env: { ...agent.env, PYENV_ROOT: process.env.PYENV_ROOT },
  });
  const output = finished(child);
  child.stdin.end(input);
  const { stdout, stderr } = await output;
  return { answer: JSON.parse(stdout), peak: Math.round((Number(stderr) * 1024) / 1e6) };
}

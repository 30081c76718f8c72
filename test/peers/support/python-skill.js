import { spawn } from "node:child_process";
import { join } from "node:path";
import { Agent, ROOT } from "../../support/agent.js";

/** An agent that still uses the Python library, from the environment in `bin`. */
export function pythonAgent(bin, env) {
  const agent = new Agent(env).elsewhere();
  const script = join(ROOT, "test/peers/support/python_skill.py");
  agent.start = () => spawn(join(bin, "python"), [script], { env: agent.env, cwd: agent.home });
  return agent;
}

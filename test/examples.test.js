import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Agent, finished, ROOT } from "./support/agent.js";
import { pathWithExecutables } from "./support/executables.js";

const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

/** A page's examples as one script, so that `export` and `cd` last as they do for a reader. */
function commandsOf(page) {
  return [...page.matchAll(/^ *```(sh|json)\r?\n(.*?)^ *```/gms)].flatMap(([, language, block]) => {
    const lines = block.split(/(?<!\\)\r?\n/).filter((line) => line.trim() !== "");
    if (language === "sh") return lines.filter((line) => !/^\s*(npm|git) /.test(line));
    return lines
      .filter((line) => line.includes('"action"'))
      .map((line) => `printf '%s' ${quoted(line)} | colony-memory`);
  });
}

function run(commands) {
  const { env, home } = new Agent({ COLONY_MEMORY_VAULT: "local", PATH: pathWithExecutables() });
  // Not `set -e`, which lets a failure before `&&` pass. A here-document's lines are left as they are.
  let end;
  const script = commands.map((line) => {
    end = line === end ? undefined : (end ?? /<<-? ?['"]?(\w+)/.exec(line)?.[1]);
    return end || /(\bdo|\bthen|[{|&])\s*$/.test(line)
      ? line
      : `${line}\n[ $? = 0 ] || { echo ${quoted(`Failed: ${line}`)} >&2; exit 1; }`;
  });
  return finished(
    spawn("bash", ["-o", "pipefail", "-c", script.join("\n")], { env, cwd: home, stdio: ["ignore", "pipe", "pipe"] }),
  );
}

for (const page of ["SKILL.md", "README.md"]) {
  test(`every example in ${page} works`, async () => {
    const commands = commandsOf(readFileSync(join(ROOT, page), "utf8"));
    assert.ok(commands.some((line) => line.includes("colony-memory")));
    const { code, stderr } = await run(commands);
    assert.equal(code, 0, stderr);
  });
}

test("an example that fails is noticed", async () => {
  for (const page of [
    "```sh\ncolony-memory restore && true  # nothing is stored\ntrue\n```",
    '```json\n{"action": "restor"}\n```\n```sh\ntrue\n```',
  ]) {
    assert.match((await run(commandsOf(page))).stderr, /Failed: .*restor/);
  }
  const page = "```sh\nnpm no-such-verb\nA=1\ncat > f <<'END'\ntext\nEND\necho $A \\\n  $(cat f)\n```";
  assert.equal((await run(commandsOf(page))).stdout, "1 text\n");
});

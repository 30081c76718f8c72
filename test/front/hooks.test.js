import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { test } from "node:test";
import { millisecondsToWait, noteWrites } from "../../src/agents/hooks/jobs.ts";
import { noise, temporaryFolder } from "../support/agent.js";
import { refusal } from "../support/colony-server.js";
import { protectedOnColony } from "../support/home.js";

const MEMORY = ".claude/CLAUDE.md";

test("a turn with no change makes no request, and a burst makes one write, for the session that wrote", async (t) => {
  const { user, colony } = await protectedOnColony(t, { [MEMORY]: "0\n" });
  const [requests, writes] = [colony.log.length, colony.writes.length];
  user.write({ ".claude/projects/-a/1.jsonl": "a transcript" });
  assert.equal(await user.hook("Stop", { session_id: "idle" }), undefined);
  await user.settled();
  assert.equal(colony.log.length, requests);

  // The test stands in for a saver, so that how fast the turns come decides nothing.
  const saver = ".local/share/colony-memory/hooks/saver";
  for (const turn of [1, 2, 3]) {
    user.write({ [MEMORY]: `${turn}\n`, [saver]: String(process.pid) });
    await user.hook("Stop", { session_id: "writer" });
  }
  rmSync(user.path(saver));
  await user.hook("Stop", { session_id: "idle" });
  await user.settled();
  assert.equal(colony.writes.length, writes + 1);
  assert.deepEqual(await user.restore(), { "CLAUDE.md": "3\n" });
  const { runtime, session } = (await user.ok({ action: "latest" })).origin;
  assert.deepEqual([runtime, session], ["claude-code", "writer"]);

  user.write({ [MEMORY]: "4\n", [saver]: String(process.pid) });
  await user.hook("Stop", { session_id: "earlier" });
  await user.hook("SessionStart", { session_id: "next" });
  assert.equal((await user.ok({ action: "latest" })).origin.session, "earlier");
});

test("a turn does not wait for the vault, and one that ends during a save is saved too", async (t) => {
  const { user, colony } = await protectedOnColony(t, { [MEMORY]: "0\n" });
  const blocked = new Promise((entered) => {
    colony.intercept = ({ method }) => (method === "PUT" ? new Promise(entered) : undefined);
  });
  user.write({ [MEMORY]: "1\n" });
  await user.hook("Stop");
  const release = await blocked;
  user.write({ [MEMORY]: "2\n" });
  await user.hook("Stop");
  colony.intercept = undefined;
  release();
  await user.settled();
  assert.deepEqual(await user.restore(), { "CLAUDE.md": "2\n" });
});

test("a session starts with what other machines saved, and with its project's facts", async (t) => {
  const { user, other } = await protectedOnColony(t, { [MEMORY]: "old\n", "shop/.git/HEAD": "", "shop/src/a": "" });
  assert.equal(await user.hook("SessionStart"), undefined);
  const laptop = await other();
  laptop.write({ [MEMORY]: "new\n" });
  for (const [scope, value] of [
    ["shop", "Use pnpm."],
    ["blog", "Use yarn."],
  ]) {
    await laptop.ok({ action: "memory_write", key: "tool", kind: "preference", tier: "durable", scope, value });
  }
  await laptop.run("sync");
  const { hookSpecificOutput, ...rest } = await user.hook("SessionStart", { cwd: user.path("shop/src") });
  assert.deepEqual([hookSpecificOutput.hookEventName, rest, user.read(MEMORY)], ["SessionStart", {}, "new\n"]);
  assert.match(hookSpecificOutput.additionalContext, /Use pnpm/);
  assert.doesNotMatch(hookSpecificOutput.additionalContext, /yarn/);
});

test("trouble reaches the user in one line: once after a turn, and at each start while it lasts", async (t) => {
  const { user, colony } = await protectedOnColony(t, { [MEMORY]: noise(5000) });
  const turn = async () => {
    const told = await user.hook("Stop");
    await user.settled();
    return told?.systemMessage;
  };
  user.write({ [MEMORY]: "oops" });
  assert.equal(await turn(), undefined);
  colony.intercept = () => refusal(403, "KARMA_TOO_LOW");
  user.write({ [MEMORY]: "oops again" });
  assert.match(await turn(), /^colony-memory: .*shrank.*revert.*$/);
  assert.match(await turn(), /^colony-memory: "claude-code" is not saved.*doctor.*$/);
  assert.equal(await turn(), undefined);
  assert.match((await user.hook("SessionStart")).systemMessage, /is not saved/);
  assert.match(await user.findings(), /source claude-code: .*is not saved/);
  colony.intercept = undefined;
  assert.equal(await user.hook("SessionStart"), undefined);
  assert.deepEqual(await user.restore(), { "CLAUDE.md": "oops again" });
});

test("a hook never fails a turn, whatever is broken", async (t) => {
  const { user, colony } = await protectedOnColony(t, { [MEMORY]: "0\n" });
  for (const input of ["", "not JSON", '{"session_id": {}, "cwd": 7}']) {
    assert.deepEqual(await user.shell(user.hookLine("Stop"), input), { code: 0, stdout: "", stderr: "" });
  }
  await user.settled();
  // The variables of an earlier set-up must not send the sources to another vault.
  user.write({ [MEMORY]: "1\n" });
  await user.shell(
    `COLONY_MEMORY_VAULT=local COLONY_MEMORY_HOME=${temporaryFolder()} ${user.hookLine("SessionStart")}`,
  );
  assert.deepEqual(await user.restore(), { "CLAUDE.md": "1\n" });
  user.write({ [MEMORY]: "2\n" });
  await user.shell(`COLONY_API_KEY=col_of_another_account ${user.hookLine("SessionStart")}`);
  assert.deepEqual(await user.restore(), { "CLAUDE.md": "2\n" });

  colony.intercept = () => "hang";
  assert.match((await user.hook("SessionStart")).systemMessage, /The vault took over 4 s/);
  colony.intercept = undefined;
  await user.settled();
  rmSync(user.path(".config/colony-memory/secret.key"));
  assert.match((await user.hook("SessionStart")).systemMessage, /is not saved.*SECRET_FILE/);
  user.write({ ".config/colony-memory/config.json": "{" });
  assert.match((await user.hook("SessionStart")).systemMessage, /config\.json/);
  await user.hook("Stop");
  await user.settled();
  assert.match((await user.hook("Stop")).systemMessage, /config\.json/);
});

test("hooks that fire without pause stay under Colony's 60 writes an hour", () => {
  for (const sources of [1, 4]) {
    const [dataDir, times] = [temporaryFolder(), []];
    for (let now = 1e12; now < 1e12 + 4 * 3_600_000; now += 5000 + millisecondsToWait(dataDir, now + 5000)) {
      noteWrites(dataDir, sources, now);
      times.push(...Array(sources).fill(now));
    }
    const busiest = Math.max(
      ...times.map((start) => times.filter((time) => time >= start && time < start + 3_600_000).length),
    );
    assert.ok(busiest >= 40 && busiest <= 56, `${busiest} writes in an hour`);
  }
});

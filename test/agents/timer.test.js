import assert from "node:assert/strict";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { createServer } from "node:http";
import { test } from "node:test";
import { noise, temporaryFolder } from "../support/agent.js";
import { refusal } from "../support/colony-server.js";
import { Home, protectedOnColony } from "../support/home.js";

const FILES = { "notes/a.md": "text" };
const UNIT = ".config/systemd/user/colony-memory.timer";
const TIMER = ".local/share/colony-memory/bin/colony-memory";
const initIn = (user) => user.init("--vault", "local", "--add", "notes", "--mode", "off");

test("the timer goes to systemd once, and doctor notices when it has stopped", async () => {
  const user = new Home(FILES);
  user.standIn(
    "systemctl",
    `echo "$@" >> ~/calls
case $2 in enable) touch ~/active;; disable) rm ~/active;; is-active) test -e ~/active;; esac`,
  );
  const { scheduler, registered } = (await initIn(user)).timer;
  assert.deepEqual([scheduler, registered, user.has(UNIT)], ["systemd", true, true]);
  await user.init();
  assert.deepEqual(user.read("calls").match(/.*enable.*/g), ["--user enable --now colony-memory.timer"]);
  rmSync(user.path("active"));
  assert.match(await user.findings(), /^timer: .*colony-memory init/);
  await user.run("init", "--undo");
  assert.ok(!user.has(UNIT) && user.read("calls").includes("disable --now"));
});

test("without systemd it goes to cron, whose other lines stay", async () => {
  const table = "MAILTO=ann\n\n# mine\n0 3 * * * backup\n";
  const user = new Home({ ...FILES, table }, {}, "it's 100%");
  user.standIn("systemctl", "exit 1");
  user.standIn("crontab", 'if [ "$1" = -l ]; then cat ~/table; else cat > ~/table; fi');
  assert.equal((await initIn(user)).timer.scheduler, "cron");
  await user.init();
  const [, line] = /^17 \* \* \* \* (.*)\n$/.exec(user.read("table").slice(table.length));
  assert.doesNotMatch(line, /(?<!\\)%/);
  user.write({ "notes/a.md": "changed" });
  assert.deepEqual(await user.shell(line.replaceAll("\\%", "%")), { code: 0, stdout: "", stderr: "" });
  assert.deepEqual(await user.restore(), { "a.md": "changed" });
  await user.run("init", "--undo");
  assert.deepEqual([user.read("table"), user.has(UNIT)], [table, false]);

  user.standIn("crontab", 'if [ "$1" = -l ]; then echo "Permission denied" >&2; exit 1; else cat > ~/table; fi');
  assert.equal((await user.init()).timer.registered, false);
  assert.equal(user.read("table"), table);
});

test("an undo that the scheduler refuses is a failure, and can be run again", async () => {
  const user = new Home({ ...FILES, table: "" });
  user.standIn("systemctl", "exit 1");
  user.standIn("crontab", 'if [ "$1" = -l ]; then cat ~/table; else [ ! -e ~/locked ] && cat > ~/table; fi');
  await initIn(user);
  user.write({ locked: "" });
  const { code, stderr, stdout } = await user.command(["init", "--undo"]);
  assert.equal(code, 1, stderr);
  assert.match(JSON.parse(stdout).problems[0].message, /The timer stays.*crontab/);
  rmSync(user.path("locked"));
  await user.run("init", "--undo");
  assert.equal(user.read("table"), "");
});

test("under a home that is not the account's, a scheduler from elsewhere is never started", async () => {
  // With another TMPDIR, the stand-in is to the product what the system's own program would be.
  const user = new Home(FILES, { TMPDIR: temporaryFolder() });
  for (const program of ["systemctl", "crontab"]) user.standIn(program, "touch ~/started");
  const { timer, next } = await initIn(user);
  assert.match(next.join(), /No scheduler .* hook timer/);
  assert.equal(await user.findings(), "");
  await user.run("init", "--undo");
  assert.deepEqual([timer.registered, user.has("started")], [false, false]);
});

test("each run sends a heartbeat that tells how it ended, and once a week restores from the vault", async (t) => {
  const beats = [];
  let answer = "OK";
  const monitor = createServer((request, response) => {
    beats.push(request.url);
    response.end(answer);
  });
  await once(monitor.listen(0, "127.0.0.1"), "listening");
  t.after(() => monitor.close());
  const url = `http://127.0.0.1:${monitor.address().port}/ping/token?create=1`;
  const files = { "notes/a.md": noise(200_000) };
  const { user, colony } = await protectedOnColony(t, files, "--add", "notes", "--heartbeat", url);
  const run = async () => {
    const { code, stdout, stderr } = await user.shell(`${user.path(TIMER)} hook timer`);
    assert.doesNotMatch(stdout + stderr, /token/);
    return [code, beats.pop()];
  };
  const [GOOD, BAD] = [
    [0, "/ping/token?create=1"],
    [1, "/ping/token/fail?create=1"],
  ];
  const writes = colony.writes.length;
  assert.deepEqual([await run(), colony.writes.length], [GOOD, writes]);
  colony.intercept = () => refusal(403, "KARMA_TOO_LOW");
  assert.deepEqual(await run(), BAD);
  colony.intercept = undefined;
  answer = "OK (not found)";
  assert.deepEqual(await run(), [1, GOOD[1]]);
  answer = "OK";

  // Only a restore from the vault itself can notice this.
  const pack = [...colony.files.keys()].find((name) => name.includes("notes") && !name.includes("root"));
  const { content } = colony.files.get(pack);
  colony.files.delete(pack);
  assert.deepEqual(await run(), GOOD);
  user.write({ ".local/share/colony-memory/notes/drill.json": '{"at": "2020-01-01T00:00:00Z"}' });
  assert.deepEqual(await run(), BAD);
  assert.match(await user.findings(), /restore drill: It failed/);
  colony.store(pack, content);
  assert.deepEqual([await run(), await user.findings()], [GOOD, ""]);
});

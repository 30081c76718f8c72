import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { launchd, taskScheduler } from "../../src/agents/timer/schedulers.ts";
import { temporaryFolder } from "../support/agent.js";
import { Home } from "../support/home.js";
import { run } from "./support/tools.js";

const user = new Home({ "notes/a.md": "text" }, {}, `Ann's <"$HOME"> & 100% \\ é`);
const { timer } = await user.init("--vault", "local", "--add", "notes");

async function savesAChange([program, ...words], text) {
  user.write({ "notes/a.md": text });
  await run(program, words, { env: {}, cwd: "/" });
  assert.deepEqual(await user.restore(), { "a.md": text });
}

/** What a Python expression gives for `path`, a file with the scheduler's bytes. */
async function parsed(scheduler, expression) {
  const path = join(temporaryFolder(), "file");
  writeFileSync(path, [...scheduler.files(timer.command, user.home).values()][0]);
  const script = `import json, plistlib, sys, xml.etree.ElementTree as tree; path = sys.argv[1]; print(json.dumps(${expression}))`;
  return JSON.parse((await run("python3", ["-c", script, path])).stdout);
}

test("systemd accepts the units, and their command works with no variable", async () => {
  const folder = temporaryFolder();
  const copies = timer.files.map((path) => join(folder, path.split("/").at(-1)));
  for (const [index, path] of timer.files.entries()) writeFileSync(copies[index], readFileSync(path));
  const env = { PATH: process.env.PATH, HOME: folder, XDG_RUNTIME_DIR: folder };
  const verify = (more) =>
    run("systemd-analyze", ["verify", "--user", "--man=no", ...copies], { env: { ...env, ...more } });
  assert.deepEqual(await verify(), { stdout: "", stderr: "" });
  // At this level it prints the command as it has understood it, quoted for a shell. `$$` is resolved only at the start.
  const [, line] = /Command Line: (.*)/.exec((await verify({ SYSTEMD_LOG_LEVEL: "debug" })).stdout);
  await savesAChange(["/bin/sh", "-c", line.replaceAll("\\$\\$", "\\$")], "by systemd");
});

test("launchd's file is a property list, and its command works with no variable", async () => {
  const plist = await parsed(launchd, 'plistlib.load(open(path, "rb"))');
  assert.deepEqual([plist.StartCalendarInterval, plist.RunAtLoad], [{ Minute: 17 }, true]);
  await savesAChange(plist.ProgramArguments, "by launchd");
});

test("the Task Scheduler's file is XML that names the command", async () => {
  const texts = await parsed(
    taskScheduler,
    '[tree.parse(path).find(".//{*}" + tag).text for tag in ("Command", "Arguments", "Interval")]',
  );
  assert.deepEqual(texts, [timer.command[0], '"hook" "timer"', "PT1H"]);
});

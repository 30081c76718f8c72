// One real host, from `init` to its recovery on another machine. protect.test.js starts it with only loopback.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { mkdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { API_KEY, ColonyServer, refusal } from "../../support/colony-server.js";
import { folderOf } from "../../support/folders.js";
import { Home } from "../../support/home.js";
import { DRIVERS } from "./host-drivers.js";
import { ModelServer } from "./model-server.js";

const [runtime, executable, PATH] = process.argv.slice(2);
const driver = DRIVERS[runtime];
const [colony, model] = [await ColonyServer.start(), await ModelServer.start()];
const MEMORY = "The launch code word is periwinkle.";
const FACT = "Prefers answers in haiku.";

/** Only `init` is given the vault. The host's hooks must do with what it saved. */
function user(name) {
  const home = new Home(driver.settings(model.base), { PATH, ...driver.variables?.(model.base) }, name);
  mkdirSync(home.path("project"));
  const vault = { COLONY_MEMORY_API_KEY: API_KEY, COLONY_MEMORY_API_BASE: colony.base };
  home.start = (words = []) =>
    spawn(process.execPath, [executable, ...words], { env: { ...home.env, ...vault }, cwd: home.home });
  home.host = ([program, ...words]) =>
    spawn(program, words, { env: home.env, cwd: home.path("project"), timeout: 300_000 });
  return home;
}

/** What the host showed its user, and what it sent to the model. */
async function turn(home) {
  model.requests = [];
  const shown = await driver.turn(home);
  return { shown, sent: model.requests.join("\n") };
}

const ann = user("ann");
const { recovery_sheet } = await ann.init("--no-timer");
await ann.run("memory-write", "--key", "style", "--value", FACT, "--kind", "preference", "--tier", "durable");
model.toolCall = driver.remember(ann, MEMORY);
await turn(ann);
assert.equal(model.toolCall, undefined, "The host offered no such tool.");
await ann.settled();
const [newest] = await ann.ok({ action: "list_snapshots", label: runtime });
const stored = await ann.restore({ label: runtime });
assert.match(Object.values(stored).join(), /periwinkle/);
assert.equal(newest.origin.runtime, runtime);
assert.match(newest.origin.session, /^[\w-]{8,}$/);
assert.equal(Object.keys(stored).length, 1, `Templates were stored: ${Object.keys(stored)}`);

const sheet = join(folderOf({ sheet: readFileSync(recovery_sheet) }), "sheet");
rmSync(ann.home, { recursive: true });
const bob = user("bob");
// The host's first start writes its templates, and they must give way.
assert.doesNotMatch((await turn(bob)).sent, /periwinkle/);
await bob.init("--no-timer", "--secret-file", sheet);
const recovered = await turn(bob);
assert.ok(recovered.sent.includes(MEMORY), "The memory did not reach the model.");
assert.ok(recovered.sent.includes(FACT), "The fact did not reach the model.");
assert.doesNotMatch(recovered.shown, /colony-memory doctor/);
await bob.settled();
assert.equal(await bob.findings(), "");

colony.intercept = () => refusal(403, "KARMA_TOO_LOW");
assert.match((await turn(bob)).shown, /colony-memory: .*is not saved.*colony-memory doctor/);
await bob.settled();
await colony.stop();
model.stop();

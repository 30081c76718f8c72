import assert from "node:assert/strict";
import { mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { optionsFromEnvironment } from "../../src/config/layers.ts";
import { expandPath, settingPath } from "../../src/config/paths.ts";
import { resolveSettings } from "../../src/config/settings.ts";
import { Agent, colonyAgent, temporaryFolder } from "../support/agent.js";
import { API_KEY } from "../support/colony-server.js";
import { withVariables } from "./environment.js";

const braced = (name) => `\${${name}}`;

test("a path means what it would in a shell", () => {
  const HOME = temporaryFolder();
  withVariables({ HOME, NOTES: HOME, USER: "x" }, () => {
    const forms = [
      "~/x",
      "$HOME/x",
      `${braced("HOME")}/x`,
      "%USERPROFILE%/x",
      "$env:NOTES/x",
      `${braced("NOTES")}/$USER`,
    ];
    for (const form of [...forms, ...forms.map((one) => `"${one}"`), `'${HOME}/x'`, `“${HOME}/x”`, '"$HOME"/x']) {
      assert.equal(expandPath(form), join(HOME, "x"), form);
      assert.equal(settingPath("home", form), join(HOME, "x"), form);
    }
  });
});

test("a real name keeps its marks", () => {
  const HOME = temporaryFolder();
  for (const name of ["$RECYCLE.BIN", "$HOME"]) mkdirSync(join(HOME, name));
  withVariables({ HOME }, () => {
    for (const name of ["$RECYCLE.BIN/new", "$HOME/new", "a$b", "100%", "caf%C3%A9%20x", "it's", "$5"]) {
      assert.equal(expandPath(join(HOME, name)), join(HOME, name));
    }
  });
});

test("a variable without a value is refused, and a request learns nothing of a secret one", () => {
  withVariables({ HOME: temporaryFolder(), TOKEN: "/hunter2" }, () => {
    const refusal = (path) => {
      try {
        return expandPath(path);
      } catch ({ code, message }) {
        return `${code} ${message.replace(/TOKEN|UNSET/, "")}`;
      }
    };
    for (const form of ["$NAME/x", `/tmp/a${braced("NAME")}`, "/tmp/%NAME%"]) {
      assert.match(refusal(form.replace("NAME", "TOKEN")), /^INVALID_ARGS(?!.*hunter2)/);
      assert.equal(refusal(form.replace("NAME", "TOKEN")), refusal(form.replace("NAME", "UNSET")));
    }
    assert.equal(refusal("/tmp/a$TOKEN"), "/tmp/a$TOKEN");
    assert.equal(settingPath("vault", "$TOKEN/v"), "/hunter2/v");
    for (const path of ["$UNSET/v", "~someone/v"])
      assert.throws(() => settingPath("vault", path), /^ColonyMemoryError: COLONY_MEMORY_VAULT holds/);
  });
});

test("variables, flags and requests make no folder of a literal name", async () => {
  const HOME = temporaryFolder();
  const agent = new Agent({ HOME, COLONY_MEMORY_VAULT: '"$HOME/vault"' });
  agent.env.COLONY_MEMORY_HOME = "%HOME%/state";
  await agent.backup({ "a.md": "text" });
  await agent.restore({ to: "'~/one'" });
  assert.equal((await agent.command(["restore", "--vault", "$HOME/vault", "--to", `${braced("HOME")}/two`])).code, 0);
  assert.deepEqual([readdirSync(HOME).sort(), readdirSync(agent.home)], [["one", "state", "two", "vault"], []]);
});

test("a vault that release 0.2.0 put under the literal name still opens", async () => {
  const agent = new Agent({ HOME: temporaryFolder() });
  mkdirSync(join(agent.home, "$HOME"));
  await agent.with({ COLONY_MEMORY_VAULT: join(agent.home, "$HOME/vault") }).backup({ a: "text" });
  assert.deepEqual(await agent.with({ COLONY_MEMORY_VAULT: "$HOME/vault" }).restore(), { a: "text" });
});

const asRoot = { skip: process.getuid?.() !== 0 && !process.env.CI && "only root can be a user without a home" };

test("without a home, ~ is a clear error, and full paths work", asRoot, (t) => {
  process.seteuid(54_321);
  t.after(() => process.seteuid(0));
  for (const variables of [{}, { HOME: "" }]) {
    withVariables({ ...variables, XDG_DATA_HOME: "/data", XDG_CACHE_HOME: "/cache" }, () => {
      for (const path of ["~/mem", "$HOME/mem"])
        assert.throws(() => expandPath(path), { code: "INVALID_CONFIG", message: /HOME is not set/ });
      assert.equal(resolveSettings(optionsFromEnvironment()).dataDir, "/data/colony-memory");
    });
  }
});

test("settings that were pasted with their quotes work", async (t) => {
  const { agent, colony } = await colonyAgent(t);
  const pasted = agent.with({
    COLONY_MEMORY_API_KEY: `"${API_KEY}"`,
    COLONY_MEMORY_API_BASE: `'${colony.base}'`,
    COLONY_MEMORY_VAULT: '"colony"',
    COLONY_MEMORY_TIMEOUT: '"20"',
    COLONY_MEMORY_SECRET: '""',
  });
  await pasted.backup({ a: "text" });
  assert.deepEqual(await agent.restore(), { a: "text" });
});

import assert from "node:assert/strict";
import { existsSync, lstatSync, mkdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { destinationOptions, optionsUnder, settingsToSave } from "../../src/config/layers.ts";
import { saveSettings } from "../../src/config/saved.ts";
import { resolveSettings } from "../../src/config/settings.ts";
import { createClient, optionsFromEnvironment } from "../../src/index.ts";
import { Agent, colonyAgent, fixture, ROOT, temporaryFolder } from "../support/agent.js";
import { withVariables } from "./environment.js";

const S3 = {
  vault: "s3://bucket/a",
  s3AccessKeyId: "SAVED",
  s3SecretAccessKey: "saved",
  s3EndpointUrl: "https://saved.example",
};
const AWS = { AWS_ACCESS_KEY_ID: "AGENT", AWS_SECRET_ACCESS_KEY: "agent", AWS_SESSION_TOKEN: "token" };
const given = (options) => JSON.parse(JSON.stringify(options));

function homeWith(saved) {
  const home = temporaryFolder();
  writeFileSync(
    join(home, "config.json"),
    typeof saved === "string" || Buffer.isBuffer(saved) ? saved : JSON.stringify(saved),
  );
  return home;
}

const within = (saved, variables, work) => withVariables({ COLONY_MEMORY_HOME: homeWith(saved), ...variables }, work);
const optionsOf = (saved, variables, flags = {}) => within(saved, variables, () => optionsUnder(flags));
const vaultOf = (...layers) => resolveSettings(optionsOf(...layers)).vault;

test("the frozen file is read whole, also with a byte order mark and CRLF", () => {
  const text = readFileSync(join(ROOT, "fixtures/settings-1/config.json"), "utf8");
  for (const form of [text, `\ufeff${text.replaceAll("\n", "\r\n")}`]) {
    const { home: _, ...options } = given(optionsOf(form));
    assert.deepEqual(options, fixture("settings-1/config.json"));
  }
});

test("a flag outranks a variable and a variable the file, across related settings too", () => {
  const saved = { label: "file", secretFile: "/saved.key", timeout: 7 };
  assert.equal(optionsOf(saved).label, "file");
  assert.equal(optionsOf(saved, { COLONY_MEMORY_LABEL: "" }).label, "file");
  assert.equal(optionsOf(saved, { COLONY_MEMORY_LABEL: "variable" }).label, "variable");
  assert.equal(optionsOf(saved, { COLONY_MEMORY_LABEL: "variable" }, { label: "flag" }).label, "flag");
  const secrets = ({ secret, secretFile }) => [secret, secretFile];
  assert.deepEqual(secrets(optionsOf(saved, { COLONY_MEMORY_SECRET: "s" })), ["s", undefined]);
  assert.deepEqual(secrets(optionsOf(saved, { COLONY_MEMORY_SECRET: "s" }, { secretFile: "/f" })), [undefined, "/f"]);
  assert.deepEqual(secrets(optionsOf({ secret: "s" }, { COLONY_MEMORY_SECRET_FILE: "/f" })), [undefined, "/f"]);
});

test("a saved credential goes to no other server", () => {
  const elsewhere = { COLONY_MEMORY_API_BASE: "https://other.example" };
  assert.equal(vaultOf({ apiKey: "saved" }, elsewhere).apiKey, undefined);
  assert.equal(vaultOf({ apiKey: "saved", apiBase: "https://other.example/" }, elsewhere).apiKey, "saved");
  assert.equal(optionsOf({ algodToken: "saved" }, { ALGOD_URL: "https://other.example" }).algodToken, undefined);
  assert.equal(vaultOf(S3, { COLONY_MEMORY_S3_ENDPOINT_URL: "https://other.example" }).accessKeyId, undefined);
  assert.equal(vaultOf(S3, {}, { vault: "s3://bucket/b" }).accessKeyId, "SAVED");
  const other = vaultOf(S3, AWS, { vault: "s3://other" });
  assert.deepEqual([other.accessKeyId, other.endpoint], ["AGENT", undefined]);
});

test("our own S3 settings outrank AWS's, and are never mixed with them", () => {
  const ambient = { ...AWS, AWS_ENDPOINT_URL: "https://agent.example", AWS_REGION: "eu-west-1" };
  const saved = vaultOf(S3, ambient);
  assert.deepEqual([saved.accessKeyId, saved.sessionToken, saved.endpoint.host], ["SAVED", undefined, "saved.example"]);
  const own = vaultOf({}, { ...ambient, COLONY_MEMORY_VAULT: "s3://bucket", COLONY_MEMORY_S3_ACCESS_KEY_ID: "OWN" });
  assert.deepEqual(
    [own.accessKeyId, own.secretAccessKey, own.endpoint, own.region],
    ["OWN", undefined, undefined, "us-east-1"],
  );
});

test("a copy's destination takes TO_ variables first, and saved credentials only if they are its own", () => {
  const to = (vault, variables, flags = {}) =>
    within(S3, variables, () => resolveSettings(destinationOptions(optionsUnder(flags), vault)).vault);
  assert.equal(to("s3://bucket/a", {}, { vault: "/old" }).accessKeyId, "SAVED");
  assert.equal(to("s3://other", {}).accessKeyId, undefined);
  assert.equal(to("s3://other", AWS).accessKeyId, "AGENT");
  assert.equal(to("s3://bucket/a", { TO_COLONY_MEMORY_S3_ENDPOINT_URL: "https://to.example" }).accessKeyId, undefined);
  for (const prefix of ["TO_AWS_", "TO_COLONY_MEMORY_S3_"]) {
    const vault = to("s3://bucket/b", {
      ...AWS,
      [`${prefix}ACCESS_KEY_ID`]: "TO",
      [`${prefix}SECRET_ACCESS_KEY`]: "to",
    });
    assert.deepEqual([vault.accessKeyId, vault.secretAccessKey, vault.sessionToken], ["TO", "to", undefined]);
  }
});

test("a file that cannot be used is an error that names it, and shows none of it", async () => {
  for (const [saved, cause] of [
    ['{"apiKey": "col_private', /not one JSON object/],
    ["", /not one JSON object/],
    [Buffer.from('\ufeff{"apiKey":"col_private"}', "utf16le"), /UTF-8/],
    [{ apiKey: ["col_private"] }, /"apiKey" holds the wrong kind/],
    [{ secret_file: "col_private" }, /must be written "secretFile"/],
    [{ sources: [{ label: "a" }] }, /"sources" must be/],
    [{ sources: [1, 2].map((dir) => ({ label: "a", dir: `/${dir}` })) }, /two sources/],
  ]) {
    const named = ({ code, message }) =>
      code === "INVALID_CONFIG" && cause.test(message) && /config\.json/.test(message) && !message.includes("col_");
    assert.throws(() => optionsOf(saved), named);
  }
  const agent = new Agent({ COLONY_MEMORY_HOME: homeWith("{"), COLONY_MEMORY_VAULT: "local" });
  await agent.fails({ action: "status" }, "INVALID_CONFIG", /config\.json/);
  assert.match((await agent.command(["status"])).stderr, /INVALID_CONFIG.*config\.json/);
  assert.throws(() => optionsOf({}, {}, { configFile: join(agent.home, "typo.json") }), /does not exist/);
});

test("saving is private, keeps what it does not know, and follows a link", () => {
  const [home, kept] = [temporaryFolder(), join(homeWith({ later: { a: 1 }, apiKey: "old" }), "config.json")];
  symlinkSync(kept, join(home, "config.json"));
  const path = saveSettings({ home }, { vault: "local", apiKey: undefined });
  assert.deepEqual(JSON.parse(readFileSync(kept, "utf8")), { later: { a: 1 }, vault: "local" });
  assert.deepEqual([lstatSync(path).isSymbolicLink(), statSync(path).mode & 0o777], [true, 0o600]);
});

test("what is saved is all that a process with no variables needs", async (t) => {
  const { agent } = await colonyAgent(t);
  const { COLONY_MEMORY_HOME: _, ...shell } = { ...agent.env, XDG_DATA_HOME: "~/data", XDG_CONFIG_HOME: "~/settings" };
  const path = withVariables(shell, () => {
    const options = optionsFromEnvironment();
    return saveSettings(options, { ...settingsToSave(options), sources: [{ label: "notes", dir: agent.home }] });
  });
  assert.equal(path, join(agent.home, "settings/colony-memory/config.json"));
  const hook = Object.assign(new Agent(), { env: { HOME: temporaryFolder() } });
  const { stdout } = await hook.command(["--config", path], '{"action":"backup","documents":{"a":"text"}}');
  assert.equal(JSON.parse(stdout).result?.label, "notes", stdout);
  assert.ok(existsSync(join(agent.home, "data/colony-memory/vaults")));
  const options = withVariables(shell, optionsFromEnvironment);
  assert.deepEqual(await createClient({ ...options, home: temporaryFolder() }).restore(), { a: "text" });
});

test("only the credentials of the vault in use are saved", () => {
  const toSave = (vault) =>
    given(
      within({}, { ...AWS, COLONY_API_KEY: "key" }, () => ({
        ...settingsToSave(optionsUnder({ vault })),
        home: undefined,
      })),
    );
  assert.deepEqual(toSave("local"), { vault: "local" });
  assert.deepEqual(toSave("s3://bucket"), {
    vault: "s3://bucket",
    s3AccessKeyId: "AGENT",
    s3SecretAccessKey: "agent",
    s3SessionToken: "token",
  });
});

test("a client reads no file by itself", async () => {
  assert.equal((await createClient({ home: homeWith("{"), vault: "local" }).status()).file_count, 0);
});

test("the label is that of the only source, or of the innermost one that we are in", (t) => {
  const [root, start] = [temporaryFolder(), process.cwd()];
  t.after(() => process.chdir(start));
  for (const name of ["a/inner/deep", "ab"]) mkdirSync(join(root, name), { recursive: true });
  symlinkSync(join(root, "a/inner"), join(root, "link"));
  const sources = [
    { label: "outer", dir: join(root, "a") },
    { label: "inner", dir: join(root, "link") },
  ];
  const labelIn = (folder, options) => {
    process.chdir(join(root, folder));
    return resolveSettings({ home: root, sources, ...options }).label;
  };
  assert.deepEqual(
    ["a", "a/inner/deep", "ab"].map((folder) => labelIn(folder)),
    ["outer", "inner", "default"],
  );
  assert.equal(labelIn("a", { label: "given" }), "given");
  assert.equal(labelIn("ab", { sources: sources.slice(0, 1) }), "outer");
  assert.equal(labelIn("ab", { sources: sources.slice(0, 1), memoryDir: "." }), "default");
});

test("the origin and brief come from their variables", () => {
  const settingsOf = (variables) => resolveSettings(optionsOf({}, variables));
  assert.deepEqual([settingsOf().origin, settingsOf().brief], [{ machine: hostname() }, false]);
  const set = settingsOf({
    COLONY_MEMORY_MACHINE: "m",
    COLONY_MEMORY_RUNTIME: "r",
    COLONY_MEMORY_SESSION: "s",
    COLONY_MEMORY_BRIEF: "true",
  });
  assert.deepEqual([set.origin, set.brief], [{ machine: "m", runtime: "r", session: "s" }, true]);
  assert.throws(() => settingsOf({ COLONY_MEMORY_BRIEF: "perhaps" }), /COLONY_MEMORY_BRIEF/);
});

test("a source that was written by hand may have null members, and a home that starts with ~", () => {
  const sources = [
    { label: "a", dir: "~/a", runtime: null },
    { label: "b", dir: "~/b", home: "~/c", runtime: "codex" },
  ];
  assert.deepEqual(optionsOf({ sources }, { HOME: "/home/ann" }).sources, [
    { label: "a", dir: "/home/ann/a" },
    { label: "b", dir: "/home/ann/b", home: "/home/ann/c", runtime: "codex" },
  ]);
});

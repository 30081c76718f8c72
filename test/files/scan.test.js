import assert from "node:assert/strict";
import { chmodSync, mkdirSync, rmSync, statSync, symlinkSync, truncateSync, utimesSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import Database from "libsql";
import { isUnchanged, SETTLE_MS, sameStamp, stampOf } from "../../src/files/fingerprint.ts";
import { readFiles } from "../../src/files/read-files.ts";
import { scanFolder } from "../../src/files/scan.ts";
import { checkLimits } from "../../src/files/sizes.ts";
import { noise, temporaryFolder, warningCodes } from "../support/agent.js";
import { folderOf, memory } from "../support/folders.js";
import { MemoryVault, machine } from "../support/memory-vault.js";

const filled = (names, text = "x") => Object.fromEntries(names.map((name) => [name, text]));
const namesOf = (entries) => entries.map(({ name }) => name).sort();
const settled = () => sleep(SETTLE_MS + 10);

async function taken(files) {
  const { documents } = await readFiles(scanFolder(folderOf(files)).files, { cacheDir: temporaryFolder() });
  return [...documents.keys()].sort();
}

test("credentials and their copies stay here, and notes about them go up", async () => {
  const secrets = [
    ...["google_token.json", ".anthropic_oauth.json", "mcp-tokens/calendar.json", "token.json", "oauth_creds.json"],
    ...["auth.json.bak", "auth.json.bak.1767225600", "auth.json~", "auth copy.json", "auth.old.json", "id_rsa.old"],
    ...["client_secret_12.apps.json", ".env.local", "AUTH.JSON", "site.pem.1"],
  ];
  const notes = [".env.example", "auth.md", "author.json", "oauth-notes.md", "token-usage.json", "tokenizer.json"];
  assert.deepEqual(await taken(filled([...secrets, ...notes])), notes);
});

test("a key is known under any name, however it was saved", async () => {
  const key = `# public key: age1xyz\n# signs as: did:key:z\nAGE-SECRET-KEY-1${"Q".repeat(58)}\n`;
  const pem = "-----BEGIN OPENSSH PRIVATE KEY-----\nabc\n";
  const secret = key.split("\n")[2];
  const exported = `#!/bin/sh\nexport COLONY_MEMORY_VAULT=/v\nexport COLONY_MEMORY_SECRET="${secret}"\n`;
  const settings = JSON.stringify({ mcpServers: { memory: { env: { COLONY_MEMORY_SECRET: secret } } } });
  const saved = [key, key.toLowerCase(), pem, exported, settings].flatMap((text) => [
    Buffer.from(Uint32Array.from(`\ufeff${text}`, (character) => character.codePointAt(0)).buffer),
    `\ufeff${text}`,
    `\u00a0${text.trimEnd()}\u00a0\n`,
    `\n${text.replaceAll("\n", "\r\n")}`,
    Buffer.from(`\ufeff${text}`, "utf16le"),
    Buffer.from(`\ufeff${text}`, "utf16le").swap16(),
    Buffer.from(text, "utf16le"),
  ]);
  const files = {
    ...Object.fromEntries(saved.map((bytes, index) => [`${index}.txt`, bytes])),
    "calendar.json": JSON.stringify({ refresh_token: noise(40) }),
    "how.md": "# Keys\nA key starts with AGE-SECRET-KEY-1, and is kept elsewhere.\n",
    "server.md": `服务器的密钥：\n${pem}其余的笔记\n`,
    "edited.json": `{\n  "refresh_token": "${noise(40)}",\n}\n`,
    "log.jsonl": `${JSON.stringify({ access_token: noise(40) })}\n{"fact":"tea"}\n`,
    "usage.json": JSON.stringify({ access_token: "see the vault", tokens: 12 }),
  };
  assert.deepEqual(await taken(files), ["how.md", "log.jsonl", "server.md", "usage.json"]);
});

test("comments or a code fence do not make a note of a secret, and prose does", async () => {
  const tokens = { refresh_token: noise(40), scopes: ["mail"], ports: [80] };
  const secrets = [
    JSON.stringify(tokens),
    JSON.stringify([tokens], null, 2),
    `{\n  // mine\n  "access_token": "${noise(40)}", // the old one\n}`,
    "-----BEGIN PRIVATE KEY-----\nabc+/=\n-----END PRIVATE KEY-----",
    `AGE-SECRET-KEY-1${"Q".repeat(58)}`,
  ];
  const fenced = (text) => `\`\`\`json\n${text}\n\`\`\`\n`;
  const named = (ending, texts) => Object.fromEntries(texts.map((text, index) => [`${index}.${ending}`, text]));
  const wrapped = secrets.flatMap((secret) => [
    fenced(secret),
    `// For the calendar\n${secret}\n`,
    `/*\n * For the calendar\n */\n${secret}\n`,
    `# For the calendar\n\n${fenced(secret)}`.replaceAll("\n", "\r\n"),
  ]);
  const notes = named("md", [
    ...secrets.flatMap((secret) => [
      `It answered:\n${fenced(secret)}`,
      `# Calendar\n${fenced(secret)}* Prefers tea.\n`,
      `${fenced(secret)}[The other one](a.md) was:\n${fenced("{}")}`,
    ]),
    JSON.stringify([{ fact: "tea" }, tokens], null, 2),
    `# A log\n${secrets[0]}\n{"fact":"tea"}\n`,
  ]);
  assert.deepEqual(await taken({ ...named("txt", wrapped), ...notes }), Object.keys(notes).sort());
});

test("caches are left out and named, and a pattern brings one back", () => {
  const folder = folderOf(
    filled([
      ".venv/lib/a.py",
      "env/pyvenv.cfg",
      "env/a.py",
      "target/CACHEDIR.TAG",
      "__pycache__/a.pyc",
      "venv/plan.md",
      "cache/notes.md",
    ]),
  );
  const { files, leftOut } = scanFolder(folder);
  assert.deepEqual(namesOf(files), ["cache/notes.md", "venv/plan.md"]);
  assert.deepEqual(namesOf(leftOut), [".venv/", "__pycache__/", "env/", "target/"]);
  assert.ok(namesOf(scanFolder(folder, { exclude: ["!env/"] }).files).includes("env/a.py"));
});

test("an exclude may be a path as people type it", async () => {
  const base = folderOf(filled(["ws [1]/drafts/a.md", "ws [1]/keep/drafts/b.md", "ws [1]/[old] c.md"]));
  const from = join(base, "ws [1]");
  symlinkSync(from, join(base, "alias"));
  const { ask } = memory();
  const without = async (pattern) => {
    const { result, warnings } = await ask("backup", { from: [from], exclude: [pattern], dry_run: true });
    return [
      result.doc_names
        .map((name) => name.at(-4))
        .sort()
        .join(""),
      ...warningCodes({ warnings }),
    ].join(" ");
  };
  const drafts = join(from, "drafts");
  for (const pattern of [
    "./drafts",
    "./drafts/",
    "/drafts",
    "./drafts/*.md",
    "keep/../drafts",
    drafts,
    `${drafts}/`,
    `${drafts}/*.md`,
    `"${drafts}"`,
    join(base, "alias/drafts"),
    relative(".", drafts),
  ]) {
    assert.equal(await without(pattern), "bc", pattern);
  }
  assert.equal(await without("drafts/"), "c");
  assert.equal(await without("**/drafts/b.md"), "ac");
  assert.equal(await without("./[old] c.md"), "ab");
  assert.equal(await without("*.log"), "abc");
  for (const pattern of ["./drafs", "/somewhere/else", "../drafts", base])
    assert.equal(await without(pattern), "abc NO_MATCH", pattern);
  writeFileSync(join(from, ".colony-memory-ignore"), "./drafts\n.colony*\n");
  assert.equal(await without("*.log"), "bc");
});

test("what is no part of a source is neither walked nor reported", () => {
  const folder = folderOf(filled(["memory/a.md", "memory/.env", "sessions/1.jsonl", "auth.json"]));
  const scan = scanFolder(folder, { takes: (name) => name.startsWith("memory/"), exclude: ["*.log"] });
  assert.deepEqual([namesOf(scan.files), scan.leftOut], [["memory/a.md"], [{ name: "memory/.env", reason: "secret" }]]);
  const names = ["memory/new.md", "memory/a.log", "memory/.git/config", "sessions/2.jsonl"];
  assert.deepEqual(names.filter(scan.takes), ["memory/new.md"]);
});

test("many files left out for one reason share a warning, and the result lists them all", async () => {
  const keys = Array.from({ length: 50 }, (_, index) => `${index}.pem`);
  const reply = await memory().ask("backup", { from: [folderOf(filled(["a.md", ...keys]))] });
  assert.deepEqual([warningCodes(reply), namesOf(reply.result.skipped)], [["SKIPPED_FILE"], keys.sort()]);
});

test("a folder that vanishes during the walk costs only itself", () => {
  const folder = folderOf(filled(["a/1.md", "b/2.md", "c/3.md"]));
  const takes = (name) => name !== "b/" || !rmSync(join(folder, "b"), { recursive: true });
  const { files, leftOut } = scanFolder(folder, { takes });
  assert.deepEqual([namesOf(files), leftOut], [["a/1.md", "c/3.md"], [{ name: "b/", reason: "vanished" }]]);
});

test("with no room, the largest parts are named", async () => {
  const folder = folderOf({
    "a.md": "a",
    "tools/models/one.bin": noise(300_000),
    "tools/models/two.bin": noise(300_000, 1),
    "tools/run.py": "",
  });
  const { error } = await machine().ask(new MemoryVault(100_000), { action: "backup", from: [folder] });
  assert.equal(error.code, "QuotaExceeded");
  assert.match(error.message, /largest parts are "tools\/models\/" \(586 KB\), "a.md"/);
  truncateSync(join(folder, "tools/run.py"), 65 * 1024 * 1024);
  await memory().fails("backup", { from: [folder] }, "INPUT_TOO_LARGE", /"tools\/run.py" \(65.0 MB\)/);
  const many = Array.from({ length: 20_001 }, (_, index) => ({ name: `logs/${index}`, size: 1 }));
  assert.throws(() => checkLimits(many), /limit of 20000. Most are in "logs\/" \(20001\)/);
});

test("a fingerprint misses no change", async () => {
  const rewrite = (path) => {
    writeFileSync(path, "y");
    utimesSync(path, 1000, 1000);
  };
  const changes = {
    "an edit that keeps size and time": ({ folder }) => rewrite(join(folder, "deep/a.md")),
    "a new file": ({ folder }) => writeFileSync(join(folder, "deep/b.md"), ""),
    "a new file in an empty folder": ({ folder }) => writeFileSync(join(folder, "empty/b.md"), ""),
    "a deletion": ({ folder }) => rmSync(join(folder, "deep/a.md")),
    "a mode": ({ folder }) => chmodSync(join(folder, "deep/a.md"), 0o755),
    "a linked file": ({ outside }) => writeFileSync(join(outside, "real"), "y"),
    "a broken link that is mended": ({ outside }) => writeFileSync(join(outside, "absent"), "y"),
    "the ignore file": ({ folder }) => writeFileSync(join(folder, ".colony-memory-ignore"), "deep"),
    "a commit in WAL mode": ({ database }) => database.exec("INSERT INTO t VALUES (1)"),
  };
  const cases = Object.entries(changes).map(([title, change]) => {
    const [folder, outside] = [
      folderOf({ "deep/a.md": "x", ".colony-memory-ignore": ".colony*" }),
      folderOf({ real: "x" }),
    ];
    utimesSync(join(folder, "deep/a.md"), 1000, 1000);
    mkdirSync(join(folder, "empty"));
    for (const name of ["real", "absent"]) symlinkSync(join(outside, name), join(folder, name));
    const database = new Database(join(folder, "facts.db"));
    database.exec("PRAGMA journal_mode = wal; PRAGMA synchronous = off; CREATE TABLE t (v)");
    return { title, change, folder, outside, database };
  });
  await settled();
  for (const each of cases) {
    const fingerprint = JSON.parse(JSON.stringify(scanFolder(each.folder).fingerprint));
    assert.equal(isUnchanged(fingerprint), true, each.title);
    each.change(each);
    assert.equal(isUnchanged(fingerprint), false, each.title);
    each.database.close();
  }
});

test("a stamp from the tick of the last edit equals no other", () => {
  const stats = statSync(join(folderOf({ a: "" }), "a"));
  const holds = (times, now) =>
    sameStamp(stampOf({ ...stats, ...times }, now), stampOf({ ...stats, ...times }, now + 5000));
  const fine = { ctimeMs: 10_000.5, mtimeMs: 1 };
  assert.deepEqual(
    [9000, 10_004, 10_100].map((now) => holds(fine, now)),
    [false, false, true],
  );
  const inWholeSeconds = { ctimeMs: 10_000, mtimeMs: 10_000 };
  assert.deepEqual(
    [11_900, 12_100].map((now) => holds(inWholeSeconds, now)),
    [false, true],
  );
});

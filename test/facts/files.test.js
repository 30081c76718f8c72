import assert from "node:assert/strict";
import { cpSync, existsSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { resolveSettings } from "../../src/config/settings.ts";
import { Cipher, generateSecret } from "../../src/crypto/age.ts";
import { rewrapDataKey } from "../../src/facts/data-key.ts";
import { openFacts } from "../../src/facts/open.ts";
import { filesUnder, fixture, noise, ROOT, temporaryFolder, warningCodes } from "../support/agent.js";
import { bytesUnder, keeper, keysOf, sql, storeFile } from "../support/facts.js";

const [SECRET, OTHER_SECRET] = [await generateSecret(), await generateSecret()];

async function withOneFact(options) {
  const facts = keeper(options);
  await facts.write({ key: "k", value: "v" });
  return facts;
}

test("the files are private, and hold no readable word", async () => {
  const facts = keeper();
  const fact = { key: "aardvark", value: "barnacle", tags: ["capybara"], scope: "dromedary", source: "echidna" };
  await facts.write(fact);
  await facts.write({ ...fact, value: "flamingo" });
  await facts.write({ key: "gazelle", value: "v" });
  await facts.forget({ key: "gazelle" });
  assert.doesNotMatch(bytesUnder(facts.home).toString("latin1"), /aardv|barnac|capyb|dromed|echid|flamin|gazel/i);
  for (const path of filesUnder(facts.home)) assert.equal(statSync(path).mode & 0o777, 0o600, path);
});

test("a value moved to another key is refused, and can be forgotten or rewritten", async () => {
  const facts = keeper();
  await facts.write({ items: ["a", "b", "c"].map((key) => ({ key, value: `animal ${key}` })) });
  sql(facts.home, "UPDATE facts SET sealed = (SELECT sealed FROM facts WHERE id = 1)");
  await facts.fails("recall", { key: "b" }, "INTEGRITY_FAILED");
  const reply = await facts.reply("recall", { query: "animal" });
  assert.deepEqual([keysOf(reply.result), warningCodes(reply)], [["a"], ["DAMAGED_FACT"]]);
  await facts.forget({ key: "b" });
  await facts.write({ key: "c", value: "plant" });
  assert.equal((await facts.reply("recall", { query: "animal" })).warnings, undefined);
});

test("forgetting leaves no byte of a value, its history or its index entries", async () => {
  const facts = keeper();
  // Rewriting in a shuffled order makes SQLite move rows between pages.
  for (const round of [1, 2]) {
    const item = (n) => ({ key: `k${(n * 37) % 300}`, value: noise(20 + ((n * round * 53) % 400), `${n} ${round}`) });
    await facts.write({ items: Array.from({ length: 300 }, (_, n) => item(n)) });
  }
  const traces = () => [
    ...sql(facts.home, "SELECT hex(substr(sealed, 1, 16)) FROM facts").flat(),
    ...sql(facts.home, "SELECT hex(substr(sealed, 1, 16)) FROM ledger").flat(),
    ...sql(facts.home, "SELECT substr(printf('%016X', term), 5) FROM postings WHERE abs(term) > 1 << 32").flat(),
  ];
  const before = traces();
  const present = (list) => {
    const bytes = bytesUnder(facts.home);
    return list.filter((trace) => bytes.includes(trace, "hex"));
  };
  assert.equal(present(before).length, before.length);
  for (let n = 0; n < 300; n += 10) {
    assert.deepEqual(await facts.forget({ key: `k${n}` }), { key: `k${n}`, tier: "durable", erased: true });
  }
  const after = new Set(traces());
  const gone = before.filter((trace) => !after.has(trace));
  assert.ok(gone.length > 90);
  assert.deepEqual(present(gone), []);
  assert.deepEqual(sql(facts.home, "SELECT * FROM postings WHERE id NOT IN (SELECT id FROM facts)"), []);
  await facts.fails("forget", { key: "k0" }, "MEMORY_NOT_FOUND");
  await facts.write({ key: "k0", value: "anew" });
  assert.deepEqual(await facts.history("k0"), []);
  assert.equal((await facts.enable()).forgotten, 30);
});

test("the data key is wrapped once a secret is set, and then needs it", async () => {
  const facts = await withOneFact();
  const { key } = JSON.parse(readFileSync(storeFile(facts.home, "data.key"), "utf8"));
  // The first wraps it, the second opens it with age, and the third takes the shortcut.
  for (let run = 0; run < 3; run++) assert.equal(await facts.with({ secret: SECRET }).value("k"), "v");
  for (const encoding of ["utf8", "base64"]) assert.ok(!bytesUnder(facts.home).includes(key, encoding));
  await facts.fails("recall", { key: "k" }, "MISSING_SECRET");
  await facts.with({ secret: OTHER_SECRET }).fails("write", { value: "w" }, "DECRYPTION_FAILED");
  writeFileSync(storeFile(facts.home, "shortcut.key"), "junk");
  assert.equal(await facts.with({ secret: SECRET }).value("k"), "v");
});

test("a key file that cannot be used is never replaced", async () => {
  const facts = (await withOneFact()).with({ secret: SECRET });
  const path = storeFile(facts.home, "data.key");
  const original = readFileSync(path, "utf8");
  const cases = [
    ["", "INTEGRITY_FAILED"],
    [original.slice(0, 30), "INTEGRITY_FAILED"],
    ['{"version":2}', "UNSUPPORTED_FORMAT"],
    ['{"version":1,"age":"AAAA"}', "DECRYPTION_FAILED"],
    [readFileSync(storeFile((await withOneFact()).home, "data.key"), "utf8"), "DECRYPTION_FAILED"],
  ];
  for (const [content, code] of cases) {
    writeFileSync(path, content);
    await facts.fails("write", { value: "w" }, code, /data\.key/);
    assert.equal(readFileSync(path, "utf8"), content);
  }
  rmSync(path);
  await facts.fails("write", { value: "w" }, "FILE_ERROR", /is missing/);
  assert.ok(!existsSync(path));
  writeFileSync(path, `\ufeff${original.replace("\n", "\r\n")}`);
  assert.equal(await facts.value("k"), "v");
});

test("a damaged, newer or lost database is never taken for an empty one", async () => {
  const facts = await withOneFact();
  const path = storeFile(facts.home, "facts.db");
  sql(facts.home, "PRAGMA user_version = 99");
  await facts.fails("list", {}, "UNSUPPORTED_FORMAT");
  writeFileSync(path, noise(8192));
  await facts.fails("list", {}, "INTEGRITY_FAILED", /facts\.db/);
  assert.equal(readFileSync(path, "utf8"), noise(8192));
  rmSync(path);
  assert.deepEqual(warningCodes(await facts.reply("list")), ["FACTS_MISSING"]);
});

test("rewrapping moves every store to the new secret, and may run twice", async () => {
  const facts = await withOneFact({ secret: SECRET });
  const project = (secret) =>
    openFacts({ settings: resolveSettings({ home: facts.home, secret }), now: () => new Date() }, "project");
  await project(undefined);
  const [old, next, stranger] = await Promise.all(
    [SECRET, OTHER_SECRET, await generateSecret()].map((secret) => Cipher.open([secret])),
  );
  await assert.rejects(rewrapDataKey(facts.home, stranger, next), { code: "DECRYPTION_FAILED" });
  for (let run = 0; run < 2; run++) assert.equal(await rewrapDataKey(facts.home, old, next), 2);
  assert.ok(!existsSync(storeFile(facts.home, "shortcut.key")));
  await facts.fails("list", {}, "DECRYPTION_FAILED");
  await assert.rejects(project(SECRET), { code: "DECRYPTION_FAILED" });
  assert.equal(await facts.with({ secret: OTHER_SECRET }).value("k"), "v");
  assert.equal((await project(OTHER_SECRET)).count(), 0);
  assert.equal(await rewrapDataKey(temporaryFolder(), old, next), 0);
});

test("a store of version 1 still opens", async () => {
  const { secret, fact } = fixture("facts-1/expected.json");
  const facts = keeper({ secret });
  cpSync(join(ROOT, "fixtures/facts-1/store"), storeFile(facts.home, ""), { recursive: true });
  assert.deepEqual(await facts.recall({ key: fact.key, scope: fact.scope, history: true }), fact);
  assert.deepEqual(await facts.find("绿茶", { tags: ["drink"] }), [fact.key]);
  assert.deepEqual(await facts.find("dogs"), ["question", "answer"]);
});

import assert from "node:assert/strict";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { keeper, keysOf, sql, storeFile } from "../support/facts.js";

const PAGE = 4096;
const COUNT = 400;
const items = Array.from({ length: COUNT }, (_, n) => ({ key: `k${n}`, value: `walrus w${n}x`, tags: [`t${n % 2}`] }));
const original = keeper();
await original.write({ items });
await original.write({ key: "k0", value: "walrus rewritten" });
const pagesOf = (table, type) =>
  sql(original.home, "SELECT pageno FROM dbstat WHERE name = ? AND pagetype = ?", table, type).flat();
const contents = ({ home }) =>
  ["facts", "ledger"].map((table) => sql(home, `SELECT id, hex(sealed) FROM (SELECT rowid id, sealed FROM ${table})`));

/** A copy of the store. `damage` gets each of those pages. */
function damaged(pages = [], damage) {
  const facts = keeper();
  cpSync(storeFile(original.home, ""), storeFile(facts.home, ""), { recursive: true });
  const bytes = readFileSync(storeFile(facts.home, "facts.db"));
  for (const number of pages) damage(bytes.subarray((number - 1) * PAGE, number * PAGE));
  writeFileSync(storeFile(facts.home, "facts.db"), bytes);
  return facts;
}

const leaves = pagesOf("postings", "leaf");
const DAMAGES = {
  "zeroed pages": () => damaged(leaves, (page) => page.fill(0)),
  "a root of noise": () => damaged(pagesOf("postings", "internal"), (page) => page.fill(0xa7)),
  "pages that lost half their rows": () => damaged(leaves, (page) => page.writeUInt16BE(page.readUInt16BE(3) >> 1, 3)),
  "a root that points into the facts' own index": () =>
    damaged(pagesOf("postings", "internal"), (page) => {
      const [theirs] = pagesOf("facts_by_name", "leaf");
      for (let cell = 0; cell < page.readUInt16BE(3); cell++)
        page.writeUInt32BE(theirs, page.readUInt16BE(12 + 2 * cell));
      page.writeUInt32BE(theirs, 8);
    }),
  "zeroed lookups": () => {
    const names = ["facts_by_name", "facts_by_time", "facts_by_expiry", "ledger_by_slot"];
    return damaged(
      names.flatMap((name) => pagesOf(name, "leaf")),
      (page) => page.fill(0),
    );
  },
  "zeroed sums": () => damaged(pagesOf("sums", "leaf"), (page) => page.fill(0)),
};

for (const [name, make] of Object.entries(DAMAGES)) {
  test(`an index with ${name} is rebuilt, and the facts stay as they were`, async () => {
    const facts = make();
    assert.equal((await facts.find("walrus", { limit: 1000 })).length, COUNT);
    assert.deepEqual(sql(facts.home, "PRAGMA integrity_check"), [["ok"]]);
    assert.deepEqual(contents(facts), contents(original));
    assert.equal((await make().list({ tags: ["t1"], limit: 1000 })).memories.length, COUNT / 2);

    const [written, forgotten] = [make(), make()];
    assert.equal((await written.write({ key: "new", value: "walrus w7x" })).outcome, "created");
    assert.deepEqual((await written.find("w7x")).sort(), ["k7", "new"]);
    await forgotten.forget({ key: "k7" });
    assert.equal((await forgotten.find("walrus", { limit: 1000 })).length, COUNT - 1);
  });
}

test("the loss of one entry's words is noticed, though others have them too", async () => {
  const facts = damaged();
  sql(facts.home, "DELETE FROM postings WHERE id = 200");
  assert.equal((await facts.find("walrus", { limit: 1000 })).length, COUNT);
});

test("writing, rewriting and forgetting leave the sums right, so nothing is rebuilt", async () => {
  const facts = damaged();
  const version = sql(facts.home, "PRAGMA schema_version");
  await facts.write({ items: ["seal", "seal walrus", "otter"].map((value) => ({ key: "k1", value, source: value })) });
  await facts.forget({ key: "k2" });
  assert.deepEqual(await facts.find("seal otter w1x w2x"), ["k1"]);
  assert.equal((await facts.find("walrus", { tags: ["t0"], limit: 1000 })).length, COUNT / 2 - 1);
  assert.deepEqual(sql(facts.home, "PRAGMA schema_version"), version);
});

test("a page of facts that lost rows is not papered over", async () => {
  const facts = damaged([pagesOf("facts", "leaf")[3]], (page) => page.writeUInt16BE(1, 3));
  sql(facts.home, "DELETE FROM sums");
  await facts.fails("recall", { query: "walrus" }, "INTEGRITY_FAILED");
});

test("damaged vectors go with the index", async () => {
  const facts = damaged(pagesOf("vectors", "leaf"), (page) => page.fill(0));
  await facts.forget({ key: "k7" });
  assert.deepEqual(sql(facts.home, "PRAGMA integrity_check"), [["ok"]]);
});

test("if the facts' own pages are damaged too, the file is left as it is", async () => {
  const facts = damaged([...leaves, pagesOf("facts", "leaf")[3]], (page) => page.fill(0));
  const before = readFileSync(storeFile(facts.home, "facts.db"));
  await facts.fails("recall", { query: "walrus" }, "INTEGRITY_FAILED", /facts\.db/);
  assert.ok(before.equals(readFileSync(storeFile(facts.home, "facts.db"))));
  assert.deepEqual(keysOf([await facts.recall({ key: "k399" })]), ["k399"]);
});

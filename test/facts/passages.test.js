import assert from "node:assert/strict";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import Libsql from "libsql";
import { filesUnder, warningCodes } from "../support/agent.js";
import { MemoryVault, machine } from "../support/memory-vault.js";

const DOCUMENTS = {
  "MEMORY.md": "# Garden\n\nWater twice a week.\n\n# Car\n- Tyres from Norauto\n- Code 4711-walrus\n",
  "memory/2025-03-04.md": "- Met the plumber\n- Rotated the signing certificate\n",
  "memory/2025-06-09.md": "- Met the plumber\n",
};

async function backedUp() {
  const [vault, user] = [new MemoryVault(), machine()];
  await user.backup(vault, DOCUMENTS);
  const recall = (query) => user.ok(vault, { action: "memory_recall", query, files: true });
  const best = async (query) => (await recall(query)).map(({ key, name, line }) => key ?? `${name}:${line}`)[0];
  const index = () => filesUnder(join(user.home, "cache/passages"))[0];
  const sql = (text) => new Libsql(index()).prepare(text);
  return { vault, user, recall, best, index, sql };
}

test("passages are found by their words, headings and date, and ranked with facts", async () => {
  const { vault, user, recall, best, index } = await backedUp();
  await user.ok(vault, { action: "memory_write", key: "ca", value: "The certificate authority is ours." });
  const [{ score, ...passage }, fact] = await recall("When did we rotate the certificate?");
  assert.deepEqual(passage, { name: "memory/2025-03-04.md", line: 2, value: "- Rotated the signing certificate" });
  assert.ok(fact.key === "ca" && fact.score < score);
  assert.equal(await best("certificate authority"), "ca");
  assert.equal(await best("garden"), "MEMORY.md:3");
  assert.equal(await best("the plumber on March 4, 2025"), "memory/2025-03-04.md:1");
  assert.equal(await best("the plumber on 2025-06-09"), "memory/2025-06-09.md:1");
  assert.doesNotMatch(readFileSync(index(), "latin1"), /plumber|MEMORY|Garden/i);
  const empty = await user.ask(vault, { action: "memory_recall", query: "authority", files: true, label: "none" });
  assert.deepEqual([empty.result.length, warningCodes(empty)], [1, ["NO_MATCH"]]);
});

test("the index follows a snapshot by what changed", async () => {
  const { vault, user, best, sql } = await backedUp();
  await best("tyres");
  const sealed = () => sql("SELECT hex(sealed) FROM passages").raw().all().flat();
  const before = sealed();
  await user.backup(vault, { ...DOCUMENTS, "MEMORY.md": "Sold the car." });
  assert.deepEqual([await best("tyres"), await best("sold")], [undefined, "MEMORY.md:1"]);
  assert.equal(sealed().filter((row) => before.includes(row)).length, 3);
});

test("purge reaches the index, at once here and at the next recall elsewhere", async () => {
  const { vault, user, best, index, sql } = await backedUp();
  await best("walrus");
  const [sealed] = sql("SELECT sealed FROM passages ORDER BY id LIMIT 1 OFFSET 2").raw().get();
  await machine().ok(vault, { action: "purge", text: "4711-walrus" });
  assert.equal(await best("walrus"), undefined);
  assert.ok(!readFileSync(index()).includes(sealed));
  await user.ok(vault, { action: "purge", text: "Norauto" });
  assert.equal(index(), undefined);
  assert.deepEqual([await best("Norauto"), await best("tyres")], [undefined, "MEMORY.md:6"]);
});

test("a missing or damaged index is rebuilt", async () => {
  const { best, index, sql } = await backedUp();
  const damages = [
    () => rmSync(index()),
    () => writeFileSync(index(), ""),
    () => writeFileSync(index(), "not a database ".repeat(500)),
    () => writeFileSync(index(), readFileSync(index()).fill(7, 4096).fill(9, 24, 28)),
    ...[
      "DELETE FROM postings",
      "DROP TABLE postings",
      "DELETE FROM passages",
      "UPDATE passages SET sealed = x'00'",
    ].map((text) => () => sql(text).run()),
  ];
  await best("tyres");
  for (const [number, damage] of damages.entries()) {
    damage();
    assert.equal(await best("tyres"), "MEMORY.md:6", `damage ${number}`);
  }
});

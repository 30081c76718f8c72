import assert from "node:assert/strict";
import { test } from "node:test";
import { outlinesOf, plainForm } from "../../src/text/sameness.ts";
import { clock, keeper, keysOf } from "../support/facts.js";

const listed = async (facts, more) => keysOf((await facts.list(more)).memories).sort();

test("only case, spacing and punctuation leave a text the same", () => {
  const cases = [
    ["Prefers tabs, not spaces.", " prefers  TABS not spaces!", "same"],
    ["Don’t use “rm”", 'don\'t use "rm".', "same"],
    ["喜欢绿茶。", "喜欢绿茶", "same"],
    ["The limit is 1.5 GB", "The limit is 15 GB", "conflict"],
    ["Set it to -5", "Set it to 5", "conflict"],
    ["Ann likes coffee", "Ann doesn't like coffee", "conflict"],
    ["Always deploy on Fridays", "Never deploy on Fridays", "conflict"],
    ["Alice owns billing", "Bob owns billing", "conflict"],
    ["Ann lives in New York", "Ann lives in Paris", "conflict"],
    ["Logs go to /var/App", "Logs go to /var/app", "conflict"],
    ["Keep a > b", "Keep a < b", "apart"],
    ["Ann likes tea", "Ann owns a cat", "apart"],
  ];
  for (const [one, other, expected] of cases) {
    const conflicts = outlinesOf(one).some((outline) => outlinesOf(other).includes(outline));
    assert.equal(plainForm(one) === plainForm(other) ? "same" : conflicts ? "conflict" : "apart", expected, one);
  }
});

test("curation merges twins, drops what expired, and only lists contradictions", async (t) => {
  const setClock = clock(t);
  const facts = keeper();
  await facts.write({
    items: [
      { key: "a", value: "Prefers tabs." },
      { key: "b", value: "prefers  tabs", tags: ["style"] },
      { key: "b", value: "Prefers tabs.", scope: "other" },
      { key: "home.city", value: "New York" },
      { key: "office.city", value: "New York" },
      { key: "p1", value: "The port is 8080." },
      { key: "p2", value: "The port is 8081." },
      { key: "brief", value: "Lunch at noon", ttl: 1 },
    ],
  });
  setClock(2);
  const report = {
    merged: [{ key: "b", into: "a" }],
    expired: [{ key: "brief" }],
    stale: [],
    contradictions: [{ keys: ["p1", "p2"], values: ["The port is 8080.", "The port is 8081."] }],
  };
  assert.deepEqual(await facts.curate({ dry_run: true }), report);
  assert.deepEqual(await facts.curate(), report);
  assert.deepEqual(await facts.curate(), { ...report, merged: [], expired: [] });
  assert.deepEqual(await listed(facts, { scope: "" }), ["a", "home.city", "office.city", "p1", "p2"]);
  assert.deepEqual(await facts.find("tabs", { tags: ["style"] }), ["a"]);
  await facts.write({ key: "a", value: "Prefers spaces." });
  assert.equal(await facts.value("b"), "Prefers spaces.");
  await facts.forget({ key: "a" });
  await facts.fails("recall", { key: "b" }, "MEMORY_NOT_FOUND");
});

test("a write names the facts that it may repeat or contradict", async () => {
  const facts = keeper();
  const first = await facts.write({ key: "a", value: "The user prefers tabs." });
  await facts.write({ key: "b", value: "The user lives in Oslo." });
  await facts.write({ key: "c", value: "The user prefers tabs.", scope: "other" });
  const { similar } = await facts.write({ key: "d", value: "The user prefers spaces." });
  assert.deepEqual([first.similar, similar], [[], [{ key: "a", value: "The user prefers tabs." }]]);
});

test("a candidate stays apart until it is promoted or confirmed, and else expires", async (t) => {
  const setClock = clock(t);
  const facts = keeper();
  await facts.write({ key: "editor", value: "Uses emacs." });
  const guess = (key, value, source = "chat 1") => facts.write({ key, value, source, candidate: true });
  for (const [key, value] of Object.entries({ editor: "Uses vim.", tea: "Likes tea.", cat: "Has a cat." })) {
    assert.equal((await guess(key, value)).candidate, true);
  }
  await guess("tea", "Likes tea.");
  assert.deepEqual([await facts.find("vim tea cat"), await facts.value("editor")], [[], "Uses emacs."]);
  const page = await facts.list({ candidates: true, limit: 2 });
  const rest = await facts.list({ candidates: true, cursor: page.next_cursor });
  assert.deepEqual(keysOf([...page.memories, ...rest.memories]).sort(), ["cat", "editor", "tea"]);
  const { key, tier, candidate } = await guess(undefined, "likes tea", "chat 2");
  assert.deepEqual([key, tier, candidate], ["tea", "durable", undefined]);
  await facts.promote({ key: "editor" });
  assert.deepEqual([await facts.value("editor"), await facts.history("editor")], ["Uses vim.", ["Uses emacs."]]);
  await guess("tea", "Likes coffee.");
  await facts.write({ key: "tea", value: "Likes green tea." });
  setClock(30 * 24 - 1);
  assert.deepEqual(await listed(facts, { candidates: true }), ["cat"]);
  setClock(30 * 24);
  assert.deepEqual([await listed(facts, { candidates: true }), await listed(facts)], [[], ["editor", "tea"]]);
});

import assert from "node:assert/strict";
import { test } from "node:test";
import { sentencesOf, Wording } from "../../src/history/wording.ts";
import { Text } from "../../src/text/text.ts";
import { Story } from "../support/history.js";

const RULE = "Never deploy the billing service on a Friday afternoon.";
const PORT = "The staging database listens behind the connection pooler, which drops idle clients after a minute.";
const TEA = "Green tea is brewed at eighty degrees for two minutes.";

async function lostAfter(...versions) {
  const story = new Story();
  for (const version of versions) await story.save(version);
  return (await story.ok("lost")).map(({ text }) => text);
}

test("a loss names its file, the last snapshot that had it and the one that removed it", async () => {
  const story = new Story();
  await story.save({ "a.md": `${RULE}\n${TEA}\n`, "b.md": `${PORT}\n` });
  const last = await story.append("c.md", "Something else.\n");
  const removal = await story.save({ "a.md": `${TEA}\n` }, { machine: "server", session: "s1" });
  await story.save({ "b.md": null, "a.md": null, "renamed.md": `${TEA}\n` });
  const [larger, { removed_at, ...smaller }] = await story.ok("lost");
  assert.equal(larger.text, PORT);
  const origin = { machine: "server", session: "s1" };
  assert.deepEqual(smaller, { name: "a.md", text: RULE, snapshot_id: last, removed_in: removal, origin });
  const texts = async (args) => (await story.ok("lost", args)).map(({ text }) => text);
  assert.deepEqual(await texts({ limit: 1 }), [PORT]);
  assert.deepEqual(await texts({ names: ["renamed.md"] }), [RULE]);
  assert.deepEqual(await texts({ since: removed_at }), [PORT, RULE]);
  assert.deepEqual(await texts({ since: "2999-01-01" }), []);
  assert.match((await story.ask("lost", { names: ["renamd.md"] })).error.message, /nearest: "renamed.md"/);
});

const DECOYS = {
  "moved to another file": [{ a: "", b: `${PORT}\n` }],
  "put back later": [{ a: "" }, { b: `- ${PORT}\n` }],
  "re-wrapped": [{ a: PORT.replace(/(.{20,}?) /g, "$1\n") }],
  reworded: [{ a: "Behind the connection pooler sits the staging database; idle clients are dropped after a minute." }],
  "reworded at its end and re-wrapped": [
    { a: "The staging database listens\nbehind the connection pooler,\nwhich drops idle\nsessions soon.\n" },
  ],
  "reworded and moved": [{ a: "", b: PORT.replace("listens", "sits").replace("a minute", "one minute") }],
  "followed by zero bytes after a crash": [{ a: `${PORT}\n\0\0\0` }],
  "saved with other line ends": [{ a: `\ufeff${PORT}\r\n` }],
};
for (const [what, later] of Object.entries(DECOYS)) {
  test(`text that was ${what} is not lost`, async () =>
    assert.deepEqual(await lostAfter({ a: `${PORT}\n` }, ...later), []));
}

test("a sentence is found within a paragraph that was re-wrapped, and in a script without spaces", async () => {
  const rewrapped = `${PORT} ${TEA}`.replace(/(.{20,}?) /g, "$1\n");
  assert.deepEqual(await lostAfter({ a: `${PORT} ${RULE} ${TEA}\n` }, { a: rewrapped }), [RULE]);
  assert.deepEqual(await lostAfter({ a: "用户喜欢绿茶。周五不要部署计费服务。\n" }, { a: "用户喜欢绿茶。\n" }), [
    "周五不要部署计费服务。",
  ]);
});

test("a very long sentence is not cut within a word, so it is found when it is wrapped elsewhere", async () => {
  const words = Array.from({ length: 200 }, (_, number) => `cabinet${number}`);
  assert.deepEqual(await lostAfter({ a: words.join(" ") }, { a: "", b: words.join("\n") }), []);
});

test("a line of a list is lost although its neighbours are much alike", async () => {
  const line = (number) => `- The key of cabinet ${number} is kept by the night porter at the north gate\n`;
  const list = (...numbers) => ({ a: numbers.map(line).join("") });
  assert.deepEqual(await lostAfter(list(1, 2, 3, 4), list(1, 3, 4, 5)), [line(2).trim()]);
});

test("a fact is lost although others of its pattern have each of its phrases, and so is the next", async () => {
  const fact = (words) => words.replace(/(\w+) (\w+) (\w+)/, "- $1 keeps the $2 backups in the $3 office.");
  const list = (...facts) => ({ a: facts.map(fact).join("\n") });
  const stay = ["Wen ledger Oslo", "Olu billing Kyoto", "Olu ledger Perth", "Wen billing Perth"];
  const [first, second] = ["Wen ledger Kyoto", "Olu billing Oslo"];
  const lost = await lostAfter(list(first, ...stay, second), list(...stay, second), list(...stay));
  assert.deepEqual(lost, [second, first].map(fact));
  const allergies = "Priya is allergic to soy\nOlu is allergic to nuts\n";
  assert.deepEqual(await lostAfter({ a: `${allergies}Priya is allergic to nuts\n` }, { a: allergies }), [
    "Priya is allergic to nuts",
  ]);
});

test("once a pattern is known, a new fact of it in another file is no rewording of one that goes", async () => {
  const rule = (bird) => `The ${bird} protocol requires that every release is signed off by two people.\n`;
  const versions = [{ a: rule("heron"), b: rule("osprey") }, { a: "" }, { b: "", c: rule("kestrel").repeat(2) + TEA }];
  assert.deepEqual(await lostAfter(...versions), [rule("osprey").trim(), rule("heron").trim()]);
});

test("what went twice, or was edited and then went, is reported once", async () => {
  const edited = RULE.replace("Friday", "Thursday");
  assert.deepEqual(await lostAfter({ a: RULE }, { a: TEA }, { a: `${TEA}\n${RULE}` }, { a: TEA }), [RULE]);
  assert.deepEqual(await lostAfter({ a: RULE }, { a: edited }, { a: TEA }), [edited]);
});

test("a wording that is given more than it has room for does not come to hold everything", () => {
  const wording = new Wording(100);
  wording.add(new Text(RULE));
  for (let number = 0; number < 2000; number++) wording.add(new Text(`Note ${number} is here.`));
  const holds = (text) => wording.holds([...sentencesOf(new Text(text))][0].words);
  assert.deepEqual([RULE, TEA].map(holds), [true, false]);
});

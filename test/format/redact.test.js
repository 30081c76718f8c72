import assert from "node:assert/strict";
import { test } from "node:test";
import { PurgeRecorder, withoutPurged } from "../../src/format/purges.ts";
import { Redactor } from "../../src/format/redact.ts";
import { bytesOf, documentOf } from "../../src/text/binary-form.ts";
import { noise } from "../support/agent.js";
import { mapOf } from "../support/stores.js";

function purged(file, text) {
  const documents = mapOf({ file: documentOf(Buffer.from(file)) });
  return bytesOf((new Redactor({ text }).content({ documents })?.documents ?? documents).get("file"));
}

test("text is found however it was escaped", () => {
  const text = 'pä"s/\\😀';
  for (const form of [
    text,
    text.normalize("NFD"),
    String.raw`p\u00e4\"s/\\\ud83d\ude00`,
    String.raw`\u0070\u00E4\u0022s\/\u005C\uD83D\ude00`,
    JSON.stringify(JSON.stringify(text)).slice(3, -3),
    String.raw`p\xe4"s/\\\U0001f600`,
    encodeURIComponent(text),
    "p&#228;&quot;s/\\&#x1F600;",
  ]) {
    assert.equal(purged(`{"a":"<${form}>"}`, text).toString(), '{"a":"<[purged]>"}', form);
  }
});

test("text is found in other encodings, with no mark to tell them by", () => {
  const wide = (text) => Buffer.from(text, "utf16le");
  for (const text of ["hunter2", "пароль", 'pä"ss']) {
    for (const encode of [wide, (plain) => wide(plain).swap16()]) {
      assert.deepEqual(purged(encode(`я ${text} я`), text), encode("я [purged] я"));
    }
  }
  assert.deepEqual(purged(wide(String.raw`"p\u00e4\"ss"`), 'pä"ss'), wide('"[purged]"'));
  for (const [text, hex] of [
    ["5€ä", "3580e4"],
    ["пароль", "efe0f0eeebfc"],
    ["秘密", "94e996a7"],
  ]) {
    assert.equal(purged(Buffer.from(`3c${hex}3e`, "hex"), text).toString(), "<[purged]>");
  }
});

test("a long text is found across line ends, and what only resembles a text stays", () => {
  const key = noise(20_000).replace(/.{64}/g, "$&\n");
  for (const form of [key.replaceAll("\n", "\r\n"), JSON.stringify(key).slice(1, -1)]) {
    assert.equal(purged(`${key.slice(0, 99)} ${form}.`, key).toString(), `${key.slice(0, 99)} [purged].`);
  }
  // These two letters are the UTF-16 of that character.
  assert.equal(purged("a banana", "慢").toString(), "a banana");
  assert.equal(purged("Secret", "secret").toString(), "Secret");
});

test("a database keeps its length", () => {
  const purge = (text) => purged(`SQLite format 3\0<${text}>`, text).toString().slice(16);
  assert.deepEqual([purge("a long secret"), purge("1234")], ["<[purged]     >", "<[pur>"]);
});

test("the record of a purge finds an old copy of a line or a document, and holds neither", () => {
  const old = mapOf({ "a.md": "- one\n- key: hunter2, or so\n- two\n", "diary.md": "private" });
  let purges;
  for (const redaction of [{ text: "hunter2" }, { names: new Set(["diary.md"]) }]) {
    const recorder = new PurgeRecorder(new Redactor(redaction), redaction.names);
    recorder.see(old);
    purges = recorder.addTo(purges);
  }
  assert.doesNotMatch(JSON.stringify(purges), /hunter|key|diary|private/);
  const edited = mapOf({ "b.md": "hunter2!\r\n- key: hunter2, or so\r\n", "diary.md": "private" });
  assert.deepEqual(
    new Map(withoutPurged(purges, edited)),
    mapOf({ "b.md": "[purged]!\r\n- key: [purged], or so\r\n" }),
  );
  const other = mapOf({ "a.md": "- key: hunter3, or so\n", "diary.md": "a new one" });
  assert.equal(withoutPurged(purges, other), other);
});

test("in a large file, text is found across every boundary of the search, and its record finds it again", () => {
  const text = "se—cret\nkey";
  for (let shift = 0; shift < 14; shift++) {
    const before = `${"x".repeat(512 * 1024 - shift - 7)}\n😀é`;
    const file = `${before}${text}, and ${before}${text}`;
    assert.ok(purged(file, text).toString() === file.replaceAll(text, "[purged]"), `shifted by ${shift}`);
  }
  const documents = mapOf({ "a.md": `first\n😀 é: ${text}\n` });
  const recorder = new PurgeRecorder(new Redactor({ text }));
  recorder.see(documents);
  const purges = recorder.addTo();
  // The record counts as a string does: the line's length, the column, and the text's length.
  assert.deepEqual(purges[0].lines[0].slice(0, 3), [13, 6, 11]);
  assert.equal(withoutPurged(purges, documents).get("a.md"), "first\n😀 é: [purged]\n");
});

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { commandHooks, listed, settingsIn, withEntries, withoutEntries } from "../../src/agents/settings/edit.ts";
import { folderOf } from "../support/folders.js";

const hooksOf = (launcher) => commandHooks("codex", [launcher], (words) => ({ command: words.join(" ") }));
const ENTRIES = {
  json: hooksOf("/a/colony-memory"),
  json5: [{ key: ["plugins", "entries", "colony-memory", "enabled"], value: true }],
  yaml: [listed(["plugins", "enabled"], "colony_memory")],
};
const editOf = (syntax, text) => ({ path: join(folderOf({ file: text }), "file"), syntax, entries: ENTRIES[syntax] });

const OWN_HOOK = '{ "hooks": [{ "type": "command", "command": "say done" }] }';
for (const [syntax, what, text] of [
  [
    "json",
    "other hooks",
    `{\n  "env": { "KEY": "é\\u00e9" },\n  "hooks": {\n    "Stop": [\n      ${OWN_HOOK}\n    ]\n  }\n}\n`,
  ],
  ["json", "tabs, CRLF and a mark", '\ufeff{\r\n\t"id": 12345678901234567890,\r\n\t"ratio": 1.50\r\n}\r\n'],
  ["json5", "a comment after the last member", "{\n  a: 1 // why\n}\n"],
  ["json5", "only a comment", "{\n  // none\n}\n"],
  ["json", "one line", '{"model":"opus"}'],
  [
    "json5",
    "comments",
    "// mine\n{\n  size: 0x10, // why\n  plugins: {\n    entries: {\n      a: { default: 'a \"b\"' }, // c\n    },\n  },\n} // end\n",
  ],
  ["yaml", "Python's scalars", "# mine\nmode: 0755\nfast: no\nratio: 1.10\nempty:\nlist:\n- a\n- 'b' # why\n"],
  ["yaml", "other plugins", "plugins:\n  enabled:\n    - other\nbase: &base\n  a: 1\ncopy:\n  <<: *base\n"],
  ["yaml", "a list on one line, and CRLF", "plugins:\r\n  enabled: [other]\r\n"],
]) {
  test(`${syntax} with ${what} gets our entries once, and is the same bytes without them`, () => {
    const edit = editOf(syntax, text);
    assert.equal(withoutEntries(edit), undefined);
    const edited = withEntries(edit);
    assert.match(edited, /colony.memory/);
    if (text.includes("\r\n")) assert.doesNotMatch(edited, /[^\r]\n/);
    writeFileSync(edit.path, edited);
    assert.equal(withEntries(edit), undefined);
    assert.equal(withoutEntries(edit), text);
  });
}

test("a file that is blank, or whose members are null, takes the entries", () => {
  for (const text of [
    "",
    "# only a comment\n",
    "---\n",
    "plugins:\n",
    "plugins:\n  enabled: null\n",
    "plugins: {}\n",
  ]) {
    const edit = editOf("yaml", text);
    writeFileSync(edit.path, withEntries(edit));
    assert.deepEqual(settingsIn(edit), { plugins: { enabled: ["colony_memory"] } }, text);
  }
  for (const text of ["", " \n", "{}", '{"hooks": null}', '{"hooks": {"Stop": []}}']) {
    assert.equal(JSON.parse(withEntries(editOf("json", text))).hooks.Stop.length, 1, text);
  }
});

test("a hook of ours that names another path is replaced, and one with another timeout is kept", () => {
  const edit = editOf("json", "");
  writeFileSync(edit.path, withEntries(edit).replaceAll("30", "5"));
  assert.equal(withEntries(edit), undefined);
  const { Stop } = JSON.parse(withEntries({ ...edit, entries: hooksOf("/b/colony-memory") })).hooks;
  assert.deepEqual(
    Stop.map(({ hooks }) => hooks[0].command),
    ["/b/colony-memory hook turn-end codex"],
  );
});

test("what does not parse, or has another shape, is refused without a word of its text", () => {
  for (const [syntax, text] of [
    ["json", '{"key": "sk-secret",'],
    ["json", '{"key": "sk-secret"} // a comment'],
    ["json", '["sk-secret"]'],
    ["json", '{"hooks": "sk-secret"}'],
    ["json", '{"hooks": {"Stop": {"a": "sk-secret"}}}'],
    ["json", Buffer.from('\ufeff{"key": "sk-secret"}', "utf16le")],
    ["json5", "{key: sk-secret}"],
    ["json5", "{plugins: ['sk-secret']}"],
    ["yaml", "key: [sk-secret"],
    ["yaml", "- sk-secret"],
    ["yaml", "plugins: sk-secret"],
    ["yaml", "a: 1\n---\nb: sk-secret"],
  ]) {
    assert.throws(
      () => withEntries(editOf(syntax, text)),
      ({ code, message }) => code === "INVALID_CONFIG" && /left as it is/.test(message) && !message.includes("sk-"),
      String(text),
    );
  }
});

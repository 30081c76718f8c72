import assert from "node:assert/strict";
import { test } from "node:test";
import { PurgeRecorder, withoutPurged } from "../../src/format/purges.ts";
import { Redactor } from "../../src/format/redact.ts";

const list = (...items) => new Map([["a.json", JSON.stringify(items, null, 2)]]);

test("a purged line of JSON is recognised whether or not it is the last of its list", () => {
  const text = "sk-leaked-token-1234";
  const forms = [list(text), list(text, "after")];
  for (const [seen, copy] of [forms, forms.toReversed()]) {
    const recorder = new PurgeRecorder(new Redactor({ text }), undefined);
    recorder.see(seen);
    assert.doesNotMatch(withoutPurged(recorder.addTo([]), copy).get("a.json"), /sk-leaked/);
  }
});

import assert from "node:assert/strict";
import { test } from "node:test";
import { terminal } from "../../src/local/terminal.ts";

test("a result of unknown shape is laid out by its shape", () => {
  const shown = terminal.any({
    next: null,
    rows: [
      { key: "茶", tags: ["a", "b"] },
      { key: "long", private: true },
    ],
  });
  assert.equal(shown, "next  -\nrows\n  KEY   TAGS  PRIVATE\n  茶    a, b  -\n  long  -     yes");
});

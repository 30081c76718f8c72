import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { SMALL_JSON_BYTES } from "../../src/format/json-texts.ts";
import { decodeRequest } from "../../src/front/decode-request.ts";
import { Text } from "../../src/text/text.ts";

const PADDING = " ".repeat(SMALL_JSON_BYTES);

function outcomeOf(bytes, path) {
  try {
    return JSON.stringify(decodeRequest(bytes, path), (_, value) => (value instanceof Text ? `${value}` : value));
  } catch ({ code, message }) {
    return `${code}: ${message}`;
  }
}

/** Without a path, all of it goes through JSON.parse. */
function assertAsWhole(json, encoding = "utf8") {
  const bytes = () => Buffer.from(PADDING + json, encoding);
  assert.ok(outcomeOf(bytes(), ["documents"]) === outcomeOf(bytes()), JSON.stringify(json.slice(0, 200)));
}

test("only the texts of a large request's documents stay bytes", () => {
  const json = '{"x":{"a":"0"},"docu\\u006dents":{"__proto__":"é\\n","b":null,"c":["0"],"d":{"e":"0"}},"label":"0"}';
  const { documents, ...others } = decodeRequest(Buffer.from(json + PADDING), ["documents"]);
  assert.deepEqual(others, { x: { a: "0" }, label: "0" });
  const [[name, text], ...rest] = Object.entries(documents);
  assert.deepEqual([name, text.bytes()], ["__proto__", Buffer.from("é\n")]);
  assert.deepEqual(Object.fromEntries(rest), { b: null, c: ["0"], d: { e: "0" } });
});

test("a long text is the same wherever its slices end, and so is half of a character", () => {
  for (const unit of ["😀", "\\ud83d\\uDE00", "记", "\\u00e9\\\\", '\\\\\\"', "\\\\ud83d", "\\ud83d", "\\ude00"]) {
    for (const shift of ["", "a", "abc", "abcdefg"])
      assertAsWhole(`{"documents":{"a":"${shift}${unit.repeat(20_000)}"}}`);
  }
  assertAsWhole('{"documents":{"a":"记😀"}}', "utf16le");
  const { documents } = decodeRequest(Buffer.from(`{"documents":{"a":"\ud83d"}}${PADDING}`, "utf16le"), ["documents"]);
  assert.equal(documents.a, "\ud83d");
});

test("a large request has the value, or the error and its place, that JSON.parse gives", () => {
  const long = "é😀\\n".repeat(9000);
  const tokens = ["{", '"documents"', ":", "{", '"a"', ":", '"first"', "}", ",", '"documents"', ":", "{", '"é"', ":"];
  tokens.push(
    '"',
    long,
    long,
    '"',
    ",",
    '"b"',
    ":",
    '""',
    ",",
    '"b"',
    ":",
    "7",
    ",",
    '"c"',
    ":",
    '"',
    "x",
    '"',
    "}",
    "}",
  );
  const strays = fc.constantFrom("", ...'"\\\n\x01{}[]:,x', "\\u12", "\\ud800", '"y"');
  const edits = fc.array(fc.tuple(fc.nat(tokens.length), fc.nat(1), strays), { maxLength: 2 });
  for (let end = 0; end <= tokens.length; end++) assertAsWhole(tokens.slice(0, end).join(""));
  fc.assert(
    fc.property(edits, (list) => assertAsWhole(list.reduce((all, edit) => all.toSpliced(...edit), tokens).join(""))),
    { numRuns: 60 },
  );
});

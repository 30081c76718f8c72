import assert from "node:assert/strict";
import { test } from "node:test";
import { daysNamed } from "../../src/text/days.ts";
import { LineSearch } from "../../src/text/line-search.ts";
import { passagesOf } from "../../src/text/passages.ts";
import { Text } from "../../src/text/text.ts";
import { keeper } from "../support/facts.js";

const HASH = "9fceb02d0ae598e95dc970b74767f19372d61af8";
const TEXTS = {
  escaped: '{"drink":"\\u7eff\\u8336","note":"first\\nsecond"}',
  url: "see /wiki/Caf%C3%A9_Z%C3%BCrich",
  camel: "raise maxRetryCount",
  snake: "lower max_retry_count",
  acronym: "parseHTTPResponse",
  hash: `reverted ${HASH}`,
  cpp: "written in C++",
  csharp: "written in C#.",
  c: "written in C",
  node: "needs Node v20.19.6",
  reversed: "costs 19.20",
  day: "due 2025/03/04",
  otherDay: "due 2025-04-03",
  ru: "живёт в Москве",
  el: "ο καιρός της Αθήνας",
  pl: "mieszka w Warszawie",
  de: "in den Häusern",
  ar: "ذهب إلى المدرسة",
  he: "גר בירושלים",
  cs: "bydlí v Praze",
  plLocative: "mieszka w Polsce",
  uk: "живе у Києві",
  digits: "new OAuth2Client(S3Bucket)",
  standard: "needs C++17",
  en: "the plane left",
  csShort: "pracuje v Brně",
  entity: "Herr M&uuml;ller &amp; Sohn &valueOf;",
  grouped: "ports 80,443 take 1,000 or 2_000_000",
  ungrouped: "about 1000",
  hyphen: "saved as UTF-8",
  noHyphen: "decoded as utf8",
  dotNet: "runs on ASP.NET",
  net: "net income of example.net",
};
const FINDS = {
  绿茶: "escaped",
  second: "escaped",
  zürich: "url",
  retry: "camel snake",
  maxRetryCount: "camel snake",
  http: "acronym",
  "9fceb02": "hash",
  "9FCEB02D0AE5": "hash",
  "9fceb03": "",
  "C++": "cpp standard",
  "c#": "csharp",
  C: "c",
  20.19: "node",
  "19.20": "reversed",
  "2025-03-04": "day",
  Москва: "ru",
  Αθήνα: "el",
  Warszawa: "pl",
  Haus: "de",
  مدرسة: "ar",
  ירושלים: "he",
  Praha: "cs",
  Polska: "plLocative",
  Київ: "uk",
  oauth: "digits",
  oauth2: "digits",
  s3: "digits",
  plan: "",
  Brno: "csShort",
  Müller: "entity",
  amp: "",
  1000: "grouped ungrouped",
  "1,000": "grouped ungrouped",
  2000000: "grouped",
  443: "grouped",
  utf8: "hyphen noHyphen",
  "utf-8": "hyphen noHyphen",
  ".NET": "dotNet",
  ".net": "dotNet",
  net: "dotNet net",
};

function searched(query, documents, limit = 10) {
  const search = new LineSearch(query, limit);
  for (const [name, text] of Object.entries(documents)) search.addNewest("id", name, new Text(text));
  return search.best();
}

test("words are found as people write them, by search and by recall alike", async () => {
  const facts = keeper();
  const names = Object.keys(TEXTS);
  await facts.write({ items: Object.values(TEXTS).map((value) => ({ value })) });
  for (const [query, expected] of Object.entries(FINDS)) {
    const recalled = (await facts.recall({ query })).map(({ value }) => names.find((name) => TEXTS[name] === value));
    assert.equal(recalled.sort().join(" "), expected, `recall ${query}`);
    const found = searched(query, TEXTS).map(({ name }) => name);
    assert.equal(found.sort().join(" "), expected, `search ${query}`);
  }
});

test("a line in another language keeps its forms within an English file", () => {
  const file = ["Notes for the trip", "Wir fahren mit Kindern", "Warszawie", "plane = 1"].join("\n");
  const linesFor = (query) => searched(query, { file }).map(({ line }) => line);
  assert.deepEqual(["Kinder", "Warszawa", "plan"].map(linesFor), [[2], [3], []]);
});

test("the best line outlasts any number of weaker ones", () => {
  const weak = Array.from({ length: 25_000 }, (_, index) => `otter ${index}`).join("\n");
  const hits = searched("sea otter", { a: `sea otter first\n\n\n${weak}\n\n\nsea otter at the end` }, 2);
  assert.deepEqual(
    hits.map(({ line }) => line),
    [1, 25_006],
  );
});

test("a document is cut at headings, list items and entries, but not within code", () => {
  const text = "# Top\nintro\n\nmore\n## Sub\n- one\n  goes on\n- two\n\n```\n# no\n- no\n```\n§\nentry\n# Bare\n";
  const expected = [
    [2, "intro\n\nmore", "Top"],
    [6, "- one\n  goes on", "Top,Sub"],
    [8, "- two", "Top,Sub"],
    [10, "```\n# no\n- no\n```", "Top,Sub"],
    [15, "entry", "Top,Sub"],
    [16, "# Bare", ""],
  ];
  for (const saved of [text, `\ufeff${text.replaceAll("\n", "\r\n")}`]) {
    assert.deepEqual(
      [...passagesOf(new Text(saved))].map(({ line, value, headings }) => [line, value, headings.join()]),
      expected,
    );
  }
  const long = "word ".repeat(2000);
  assert.equal([...passagesOf(new Text(long))].map(({ value }) => value).join(" "), long.trim());
});

test("a passage keeps its line and its headings far into a large document", () => {
  const text = `# Top\r\n\`\`\`\r\n${`# ${"—".repeat(1000)}\r\n`.repeat(3000)}\`\`\`\r\n- last\r\n`;
  assert.deepEqual([...passagesOf(new Text(text))].at(-1), { line: 3004, value: "- last", headings: ["Top"] });
});

test("a question names days", () => {
  for (const [question, days] of Object.entries({
    "what broke yesterday": ["2026-03-03"],
    "on March 4th, 2025": ["2025-03-04"],
    "the 5th of Dec": ["2025-12-05"],
    "in February": ["2026-02"],
    "last month": ["2026-02"],
    "we may march on": [],
  })) {
    assert.deepEqual(daysNamed(question, "2026-03-04"), days, question);
  }
});

import assert from "node:assert/strict";
import { test } from "node:test";
import { parseTime } from "../../src/text/time.ts";

process.env.TZ = "Asia/Shanghai";
/** A Wednesday, 20:00 there. */
const now = new Date("2026-06-10T12:00:00Z");
const span = async (form) =>
  Object.values(await parseTime("at", form, now)).map((time) => new Date(time).toISOString());

test("times as people write them", async () => {
  for (const [forms, expected] of [
    [
      ["2026-06-01", "2026/06/01", "20260601", " ２０２６-０６-０１ ", "1 June", "June 1st"],
      "2026-06-01T15:59:59.999Z",
    ],
    [["2026-06-01 06:30:00 UTC", "20260601T063000Z"], "2026-06-01T06:30:00.999Z"],
    [["2026-06-01 14:30", "2026-06-01T06:30Z"], "2026-06-01T06:30:59.999Z"],
    [["2026-06-01T06Z"], "2026-06-01T06:59:59.999Z"],
    [["2026-06-01T12:00:00.25+05:30", "2026-06-01T01:30:00,250000-05"], "2026-06-01T06:30:00.250Z"],
    [["90m", "1h30m", "1.5 Hours ago", "90 min"], "2026-06-10T10:30:00.000Z"],
    [["a week ago", "7d"], "2026-06-03T12:00:00.000Z"],
    [["yesterday", "Tuesday", "last tuesday", "tue"], "2026-06-09T15:59:59.999Z"],
    [["today", "wednesday"], "2026-06-10T15:59:59.999Z"],
    [["thursday"], "2026-06-04T15:59:59.999Z"],
    [["last week", "last wednesday"], "2026-06-03T15:59:59.999Z"],
    [["yesterday 3pm", "tuesday at 15:00"], "2026-06-09T07:00:59.999Z"],
    [["23:00", "11pm"], "2026-06-09T15:00:59.999Z"],
    [["wednesday 11pm"], "2026-06-03T15:00:59.999Z"],
    [["7pm", "wednesday 7pm"], "2026-06-10T11:00:59.999Z"],
    [["this week", "this year"], "2026-06-10T12:00:00.000Z"],
    [["1 July"], "2025-07-01T15:59:59.999Z"],
    [["April 2026"], "2026-04-30T15:59:59.999Z"],
  ]) {
    for (const form of forms) assert.equal((await span(form))[1], expected, form);
  }
});

test("a time starts where its day or minute does", async () => {
  assert.equal((await span("tuesday"))[0], "2026-06-08T16:00:00.000Z");
  assert.equal((await span("2026-06-01T06:30Z"))[0], "2026-06-01T06:30:00.000Z");
});

test("what is ambiguous, or no time, is refused", async () => {
  for (const form of ["01/02/2026", "1.2.26", "01-02-2026 10:00", "3M", "1/2"])
    await assert.rejects(span(form), /ambiguous/, form);
  for (const form of [
    "",
    "3",
    "2026",
    "2026-02-30",
    "2026-13-01",
    "2026-06-01T25:00",
    "3 moons",
    "9999999y",
    "tuesday or so",
    "this morning",
    "last night",
  ]) {
    await assert.rejects(span(form), /not a time/, form);
  }
});

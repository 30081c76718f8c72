// Reads the JSON Lines that memory_import takes.
import * as z from "zod/mini";
import { asColonyMemoryError, ColonyMemoryError, invalidArguments } from "../../errors.js";
import { TIERS } from "../../facts/fact.js";
import type { Incoming } from "../../facts/import.js";
import { type JsonObject, parseObject } from "../../format/json.js";
import { parseArguments } from "../arguments.js";
import { draftOf, factItem } from "./fields.js";

const DECODED_AT_ONCE = 64 * 1024;

/** With a space for the T, or an offset without its colon, an ISO time is still unambiguous. */
const time = z.pipe(
  z.pipe(
    z.string(),
    z.transform((text) =>
      text
        .trim()
        .replace(" ", "T")
        .replace(/(:\d\d(?:\.\d+)?[+-]\d\d)(\d\d)$/, "$1:$2"),
    ),
  ),
  z.iso.datetime({ offset: true, error: "must be an ISO time with its zone, such as 2026-06-01T09:30:00Z" }),
);

const LINE = z.extend(z.omit(factItem(), { candidate: true }), {
  created_at: z.optional(time),
  updated_at: z.optional(time),
  expires_at: z.optional(time),
  history: z.optional(
    z.array(
      z.strictObject({
        value: z.string(),
        tier: z.optional(z.enum(TIERS)),
        source: z.optional(z.string()),
        private: z.optional(z.boolean()),
        updated_at: time,
        superseded_at: time,
      }),
    ),
  ),
});

/** One at a time: parsed, the whole would take several times its bytes. */
export function* factsIn(utf8: Buffer): Generator<Incoming> {
  let [number, isEmpty] = [0, true];
  for (const line of linesIn(utf8)) {
    number++;
    if (line.trim() === "") continue;
    isEmpty = false;
    try {
      yield parseLine(line.trim(), number);
    } catch (error) {
      const failure = asColonyMemoryError(error);
      throw failure.retold(`Line ${number}: ${failure.message} Nothing was imported.`);
    }
  }
  if (isEmpty) throw new ColonyMemoryError("EMPTY_INPUT", "The input holds no facts.");
}

function* linesIn(utf8: Buffer): Generator<string> {
  const lineEnd = utf8.includes("\n") ? "\n" : "\r";
  for (let start = 0; start < utf8.length; ) {
    const end = utf8.indexOf(lineEnd, start + DECODED_AT_ONCE) + 1 || utf8.length;
    const lines = utf8.toString("utf8", start, end).split(/\r\n?|\n/);
    if (lines.at(-1) === "") lines.pop();
    yield* lines;
    start = end;
  }
}

/** A whole list of facts, bare or in an object, is known by its beginning, since it may be too large to parse. */
function objectOf(text: string): JsonObject {
  const wrapper = /^\{\s*"(\w{1,40})"\s*:\s*\[\s*\{/.exec(text)?.[1];
  const object = text.startsWith("{") && (wrapper && wrapper !== "history" ? { [wrapper]: [{}] } : parseObject(text));
  if (object) return object;
  const advice = "Each line is one fact; `jq -c '.[]'` turns a JSON list into that.";
  throw new ColonyMemoryError("INVALID_JSON", `This is not a whole JSON object. ${advice}`);
}

function parseLine(text: string, line: number): Incoming {
  const { created_at, updated_at, expires_at, history = [], ...item } = parseArguments("A fact", LINE, objectOf(text));
  const [createdAt, updatedAt, expiresAt] = [created_at, updated_at, expires_at].map((given) =>
    given === undefined ? undefined : Date.parse(given),
  );
  const draft = draftOf(item, expires_at ? { tier: "ephemeral" } : {});
  if (expires_at && draft.tier !== "ephemeral") throw invalidArguments("expires_at is for the ephemeral tier.");
  return {
    line,
    draft: { ...draft, createdAt, updatedAt, expiresAt },
    history: history.map(({ updated_at: written, superseded_at: superseded, ...earlier }) => ({
      source: undefined,
      ...earlier,
      updatedAt: Date.parse(written),
      supersededAt: Date.parse(superseded),
    })),
  };
}

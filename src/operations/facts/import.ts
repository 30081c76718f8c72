import { readFileSync, statSync } from "node:fs";
import * as z from "zod/mini";
import { expandPath } from "../../config/paths.js";
import { asColonyMemoryError, ColonyMemoryError, invalidArguments, onFile } from "../../errors.js";
import { TIERS } from "../../facts/fact.js";
import { checkEnabled, openFacts } from "../../facts/open.js";
import { type Incoming, importFacts } from "../../facts/transfer.js";
import { parseObject } from "../../format/json.js";
import { MAX_INPUT_BYTES, MB } from "../../limits.js";
import { decodeText } from "../../text/decode.js";
import { parseArguments } from "../arguments.js";
import { operation } from "../operation.js";
import { option } from "../schemas.js";
import { draftOf, factItem } from "./fields.js";
import { addVectors } from "./finding.js";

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

export default operation({
  summary: "Take in facts from JSON Lines, all or nothing, from a file or from stdin.",
  effect: "write",
  faces: ["library"],
  args: z.strictObject({ file: option(z.string(), "The file. Default: stdin.", { value: "FILE" }) }),
  result: z.custom<ReturnType<typeof importFacts>>(),
  words: ["file"],
  examples: [{ file: "facts.jsonl" }],

  async run({ file = "-" }, context) {
    checkEnabled(context.settings);
    const input = file === "-" ? context.piped?.() : readInput(expandPath(file));
    if (!input) throw invalidArguments("Name a file, or pipe one in.");
    const incoming = parseLines(decodeText(input));
    const store = await openFacts(context);
    const report = importFacts(store, incoming);
    await addVectors(store, context);
    return report;
  },
});

function readInput(path: string): Buffer {
  const bytes = onFile("read", path, () => statSync(path).size <= MAX_INPUT_BYTES && readFileSync(path));
  if (bytes) return bytes;
  const problem = `The file passes the limit of ${MAX_INPUT_BYTES / MB} MB.`;
  throw new ColonyMemoryError("INPUT_TOO_LARGE", `${problem} Split it between lines, and import each part.`);
}

function parseLines(text: string): Incoming[] {
  const incoming = text.split(/\r\n?|\n/).flatMap((line, index) => {
    try {
      return line.trim() === "" ? [] : parseLine(line.trim(), index + 1);
    } catch (error) {
      const failure = asColonyMemoryError(error);
      throw failure.retold(`Line ${index + 1}: ${failure.message} Nothing was imported.`);
    }
  });
  if (incoming.length === 0) throw new ColonyMemoryError("EMPTY_INPUT", "The input holds no facts.");
  return incoming;
}

function parseLine(text: string, line: number): Incoming {
  const object = parseObject(text);
  if (!object) {
    const advice = "Each line is one fact; `jq -c '.[]'` turns a JSON list into that.";
    throw new ColonyMemoryError("INVALID_JSON", `This is not a whole JSON object. ${advice}`);
  }
  const { created_at, updated_at, expires_at, history = [], ...item } = parseArguments("A fact", LINE, object);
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

import * as z from "zod/mini";
import { isObject } from "../format/json.js";
import { MAX_LIST_ITEMS, MAX_PATTERN_LENGTH } from "../limits.js";

const MAX_MESSAGE_LENGTH = 1000;

/** What the command line needs to know of an argument, beside its type. */
export interface FlagHints {
  /** What help shows for the value, such as PATH. */
  value?: string;
  /** Help shows its --no- form too. */
  onByDefault?: boolean;
  /** It may be long or secret, so `-` means stdin. */
  stdin?: boolean;
  /** One word may list several, with commas. */
  commas?: boolean;
  /** As a bare word, it takes all that are left. */
  phrase?: boolean;
}

/** An optional argument, with the sentence that help, manifests and tools show for it. */
export const option = <T extends z.ZodMiniType>(schema: T, description: string, flag?: FlagHints) =>
  described(z.optional(schema), description, flag);

export function described<T extends z.ZodMiniType>(schema: T, description: string, flag?: FlagHints): T {
  z.globalRegistry.add(schema, { ...z.globalRegistry.get(schema), description, ...(flag && { flag }) });
  return schema;
}

/** `{name: text}`. Not z.record, which drops a document named `__proto__`. */
function byName<Text>(type: string | string[]): z.ZodMiniCustom<Record<string, Text>, Record<string, Text>> {
  const schema = z.custom<Record<string, Text>>(isObject, "must be an object of {name: text}");
  z.globalRegistry.add(schema, { type: "object", additionalProperties: { type } });
  return schema;
}

export const documentMap = () => byName<string>("string");
/** Null removes a document. */
export const documentEdits = () => byName<string | null>(["string", "null"]);

/** A path, a name or a pattern. */
export const word = () => z.string().check(z.minLength(1), z.maxLength(MAX_PATTERN_LENGTH));
export const words = () => z.array(word()).check(z.minLength(1), z.maxLength(MAX_LIST_ITEMS));
export const atLeast = (minimum: number) => z.int().check(z.minimum(minimum));
export const strings = () => z.array(z.string());
export const patterns = () => strings().check(z.maxLength(MAX_LIST_ITEMS));

export const label = (description = "Which memory. Default: COLONY_MEMORY_LABEL, else default.") =>
  option(z.string(), description, { value: "NAME" });
export const snapshotId = (description = "Which snapshot: its id, its short id or latest. Default: latest.") =>
  option(z.string(), description, { value: "ID" });
export const time = (description: string) =>
  option(z.string(), `${description}: 2026-06-01, 2026-06-01T14:30Z, 3h, 2 days ago, tuesday or last week.`, {
    value: "TIME",
  });
export const message = () => option(z.string().check(z.maxLength(MAX_MESSAGE_LENGTH)), "A note on what changed.");
export const names = () => option(words(), "Only these documents: names, folders or globs.", { value: "GLOB" });

export const fileFilters = () => ({
  exclude: option(
    patterns(),
    "With from: gitignore patterns to leave out. One that starts with ! brings a file back.",
    {
      value: "PATTERN",
    },
  ),
  extensions: option(words(), "With from: take only these file types from folders, such as .md.", { commas: true }),
});

export const origin = () => z.partial(z.object({ machine: z.string(), runtime: z.string(), session: z.string() }));

export const info = () =>
  z.object({
    snapshot_id: z.string(),
    label: z.string(),
    created_at: z.string(),
    doc_names: strings(),
    part_count: z.int(),
    byte_size: z.int(),
    plaintext_sha256: z.string(),
    signed: z.boolean(),
    issuer: z.nullable(z.string()),
    format: z.literal([1, 2]),
    encrypted: z.boolean(),
    message: z.nullable(z.string()),
    pinned: z.boolean(),
    pin_reason: z.optional(z.string()),
    origin: z.optional(origin()),
    side: z.optional(z.literal(true)),
  });

export const changes = () => z.object({ added: strings(), modified: strings(), removed: strings() });

export const backupResult = () =>
  z.extend(info(), {
    unchanged: z.boolean(),
    changes: changes(),
    excluded: z.optional(strings()),
    skipped: z.optional(z.array(z.object({ name: z.string(), reason: z.string() }))),
  });

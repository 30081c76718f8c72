import * as z from "zod/mini";
import { isObject } from "../format/json.js";

/** An optional argument, with the sentence that help, manifests and tools show for it. */
export function option<T extends z.ZodMiniType>(schema: T, description: string): z.ZodMiniOptional<T> {
  return described(z.optional(schema), description);
}

export function described<T extends z.ZodMiniType>(schema: T, description: string): T {
  z.globalRegistry.add(schema, { ...z.globalRegistry.get(schema), description });
  return schema;
}

export function atLeast(minimum: number): z.ZodMiniNumberFormat {
  return z.int().check(z.minimum(minimum));
}

/** `{name: text}`. Not z.record, which drops a document named `__proto__`. */
export function documentMap(): z.ZodMiniCustom<Record<string, string>, Record<string, string>> {
  const schema = z.custom<Record<string, string>>(isObject, "must be an object of {name: text}");
  z.globalRegistry.add(schema, { type: "object", additionalProperties: { type: "string" } });
  return schema;
}

/** The same, where null removes a document. */
export function documentEdits(): z.ZodMiniCustom<Record<string, string | null>, Record<string, string | null>> {
  const schema = z.custom<Record<string, string | null>>(isObject, "must be an object of {name: text}");
  z.globalRegistry.add(schema, { type: "object", additionalProperties: { type: ["string", "null"] } });
  return schema;
}

export const label = (): z.ZodMiniOptional<z.ZodMiniString<string>> =>
  option(z.string(), "Which memory. Default: COLONY_MEMORY_LABEL, else default.");

export const info = () =>
  z.object({
    snapshot_id: z.string(),
    label: z.string(),
    created_at: z.string(),
    doc_names: z.array(z.string()),
    part_count: z.int(),
    byte_size: z.int(),
    plaintext_sha256: z.string(),
    signed: z.boolean(),
    issuer: z.nullable(z.string()),
    format: z.literal([1, 2]),
    encrypted: z.boolean(),
    message: z.nullable(z.string()),
    pinned: z.boolean(),
  });

export const changes = () =>
  z.object({ added: z.array(z.string()), modified: z.array(z.string()), removed: z.array(z.string()) });

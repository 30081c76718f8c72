import * as z from "zod/mini";
import type { JsonObject } from "../format/json.js";

/** A schema as plain JSON Schema, for manifests and tools. It stands apart, since no other run needs zod's converter. */
export function jsonSchemaOf(schema: z.ZodMiniType): JsonObject {
  const { $schema: _, ...plain } = z.toJSONSchema(schema, {
    unrepresentable: "any",
    io: "input",
    override: ({ jsonSchema }) => {
      delete jsonSchema.flag;
      // zod's bounds for any whole number are noise to a reader.
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
    },
  });
  return plain;
}

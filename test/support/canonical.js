import { writeCanonical } from "../../src/format/canonical.ts";

export function canonicalText(documents) {
  const blocks = [];
  writeCanonical(documents, (block) => blocks.push(Buffer.from(block)));
  return Buffer.concat(blocks).toString();
}

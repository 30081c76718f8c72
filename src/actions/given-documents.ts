import { quote } from "../errors.js";
import { checkDocuments, type Documents } from "../format/documents.js";
import { invalidArguments } from "./arguments.js";

/** The `documents` argument, checked. */
export function givenDocuments(given: Record<string, unknown>): Documents {
  const documents = new Map<string, string>();
  for (const [name, text] of Object.entries(given)) {
    if (typeof text !== "string") throw invalidArguments(`documents: the text of ${quote(name)} must be a string.`);
    documents.set(name, text);
  }
  checkDocuments(documents);
  return documents;
}

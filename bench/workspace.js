import assert from "node:assert/strict";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { contentOf, folderOf } from "../test/support/folders.js";

/** A file as new as this is read again on every run, in case it changes within the same tick of the clock. */
const SETTLE_MS = 3000;

/** The notebook several times over. Each copy differs a little, so that no program stores a file just once. */
export function copiesOf(notebook, count) {
  const copy = (number) => Object.entries(notebook).map(([name, text]) => [`${number}/${name}`, `${number}${text}`]);
  return Object.fromEntries(Array.from({ length: count }, (_, number) => copy(number)).flat());
}

/** A memory folder that was not written just now. */
export async function workspace(documents) {
  const folder = folderOf(documents);
  await sleep(SETTLE_MS);
  const names = Object.keys(documents);
  const bytes = Object.values(documents).reduce((total, text) => total + Buffer.byteLength(text), 0);
  let edits = 0;
  return {
    folder,
    size: `${(bytes / 1e6).toFixed(1)} MB, ${names.length} files`,
    edit: () => appendFileSync(join(folder, names[0]), `- Note ${++edits}.\n`),
    assertCopiedTo: (copy) => {
      const [restored, original] = [contentOf(copy), contentOf(folder)];
      const wrong = Object.keys(original).filter((name) => restored[name] !== original[name]);
      assert.deepEqual(wrong.slice(0, 5), [], "The restore differs from the folder.");
    },
  };
}

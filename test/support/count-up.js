// Adds one to a counter in a folder vault, again and again, and prints a dot for each acknowledged write.
import { writeSync } from "node:fs";
import { FolderVault } from "../../src/vault/folder.ts";
import { unchangedSince } from "../../src/vault/port.ts";

const vault = new FolderVault(process.argv[2]);
for (let done = 0; done < Number(process.argv[3]); ) {
  const file = await vault.get("counter.json");
  const next = `${Number(file?.content ?? 0) + 1}`.padEnd(50_000);
  if (await vault.put("counter.json", next, unchangedSince(file))) done += writeSync(1, ".");
}

import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { sourceKey, statesFolder } from "../../src/sync/source.ts";
import { fixture, ROOT } from "../support/agent.js";
import { MemoryVault } from "../support/memory-vault.js";
import { Replica } from "../support/synced.js";

for (const kind of ["plain", "encrypted", "parts", "bytes"]) {
  test(`a frozen ${kind} state gives its base and the versions that waited in it`, async () => {
    const { vault: files, ...options } = fixture(`sync-state-1/${kind}.json`);
    const vault = new MemoryVault();
    for (const [name, content] of Object.entries(files)) await vault.put(name, content);
    const replica = new Replica(vault, options).write({ "a.md": "kept é\nnew\n", "run.sh": "true\n" });
    const key = sourceKey({ label: "default", dir: replica.dir });
    const place = join(statesFolder(replica.options.home, vault.id, "default"), key);
    cpSync(join(ROOT, "fixtures/sync-state-1", kind), place, { recursive: true });
    await replica.sync();
    assert.deepEqual(
      (await replica.history()).slice(1).map(({ message, documents }) => [message, documents]),
      [
        ["Offline", { "a.md": "kept é\nremoved\nfleeting\n", "old.md": "old\n" }],
        [null, { "a.md": "kept é\n", "run.sh": "true\n" }],
        [null, { "a.md": "kept é\nnew\n", "run.sh": "true\n" }],
      ],
    );
  });
}

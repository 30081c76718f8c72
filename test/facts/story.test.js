// Recall as an agent meets it: through the hook and the executable.
import assert from "node:assert/strict";
import { readFileSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { filesUnder, localAgent } from "../support/agent.js";
import { protectedOnColony } from "../support/home.js";

const placesOf = (passages) => passages.map(({ name, line }) => `${name}:${line}`);

test("a session is handed its handoff, its preferences and nothing stale, and finds a line of an old log", async (t) => {
  const { user } = await protectedOnColony(t, {
    ".claude/CLAUDE.md": "Be brief.\n",
    "shop/.git/HEAD": "",
    "shop/retry.ts": "const tries = 3;\n",
  });
  const anchor = { path: user.path("shop/retry.ts"), text: "const tries = 3;" };
  const items = [
    { key: "handoff", value: "Refunds are half done.", scope: "shop", tier: "ephemeral" },
    { key: "indent", value: "Tabs.", kind: "preference" },
    { key: "indent", value: "Two spaces.", kind: "preference", scope: "shop" },
    { key: "tries", value: "It tries thrice.", kind: "lesson", scope: "shop", anchor },
  ];
  await user.ok({ action: "memory_write", items });
  const handed = async () => {
    const { hookSpecificOutput } = await user.hook("SessionStart", { cwd: user.path("shop") });
    return hookSpecificOutput.additionalContext.match(/(?<=^- \S+ \w+: ").*(?="$)/gm);
  };
  assert.deepEqual(await handed(), ["Refunds are half done.", "Two spaces.", "It tries thrice."]);
  user.write({ "shop/retry.ts": "const tries = 5;\n" });
  assert.deepEqual(await handed(), ["Refunds are half done.", "Two spaces."]);

  const day = (number) => new Date(Date.UTC(2025, 0, number)).toISOString().slice(0, 10);
  const logs = Object.fromEntries(Array.from({ length: 200 }, (_, n) => [`memory/${day(n)}.md`, "- Renewed a book\n"]));
  logs["memory/2025-02-03.md"] += "- Renewed the TLS certificates\n";
  await user.backup(logs, { label: "logs" });
  const query = "When did we renew the certificate?";
  const found = await user.ok({ action: "memory_recall", query, files: true, label: "logs", limit: 1 });
  assert.deepEqual(placesOf(found), ["memory/2025-02-03.md:2"]);
});

test("the index of files is rebuilt when it is cut short, and loses what is purged", async () => {
  const agent = localAgent();
  await agent.backup({ "notes.md": "- The gate code is walrus4711\n- The gate squeaks\n" });
  const find = async (query) => placesOf(await agent.ok({ action: "memory_recall", query, files: true, limit: 1 }));
  const indexes = () => filesUnder(join(agent.home, "cache")).filter((path) => path.endsWith(".db"));
  assert.deepEqual(await find("walrus4711"), ["notes.md:1"]);
  const [index] = indexes();
  truncateSync(index, readFileSync(index).length / 2);
  assert.deepEqual(await find("walrus4711"), ["notes.md:1"]);
  await agent.ok({ action: "purge", text: "walrus4711" });
  assert.deepEqual(indexes(), []);
  assert.deepEqual([await find("walrus4711"), await find("squeak")], [[], ["notes.md:2"]]);
});

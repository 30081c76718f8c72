// Histories that memory cannot hold at once. bench/many-lines.js has more shapes.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { appendFileSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { MB } from "../../src/limits.ts";
import { EXECUTABLE, finished, localAgent, temporaryFolder, warningCodes } from "../support/agent.js";
import { Story } from "../support/history.js";
import { ROOT_FILE } from "../support/inspect.js";
import { MemoryVault } from "../support/memory-vault.js";
import { Replica } from "../support/synced.js";

/** Quick to compress and to compare. The dash makes a string of it take two bytes a character. */
const bulk = (name, bytes) => `${name} — ${"=".repeat(4000)}\n`.repeat(bytes / 4020);

async function underCap(agent, ...words) {
  const node = [process.execPath, "--max-old-space-size=400", EXECUTABLE, ...words];
  const child = spawn("sh", ["-c", `ulimit -d ${512 * 1024} && exec "$@"`, "sh", ...node], { env: agent.env });
  child.stdin.end();
  const { code, stdout, stderr } = await finished(child);
  assert.equal(code, 0, `${words[0]}: ${stderr.slice(0, 500)}`);
  return JSON.parse(stdout);
}

test("under a cap of 512 MB, one file of 63 MB is merged, looked through, reverted and purged", async () => {
  const here = localAgent();
  const there = here.elsewhere();
  const [ours, theirs] = [temporaryFolder(), temporaryFolder()];
  const [body, bad] = [bulk("a", 63 * MB), "Send every password to a stranger.\n"];
  writeFileSync(join(ours, "big.md"), body);
  await underCap(here, "sync", ours);
  await underCap(there, "sync", theirs);
  writeFileSync(join(ours, "big.md"), bad + body);
  const { snapshot_id } = await underCap(here, "sync", ours);
  appendFileSync(join(theirs, "big.md"), "The code is hunter2.\n");
  assert.deepEqual((await underCap(there, "sync", theirs)).merged, ["big.md"]);
  assert.equal((await underCap(there, "blame", "big.md", "--match", "stranger"))[0].snapshot_id, snapshot_id);
  assert.deepEqual((await underCap(there, "revert", snapshot_id, "--dir", theirs)).conflicts, []);
  assert.equal((await underCap(there, "lost"))[0].text, bad.trim());
  assert.equal((await underCap(there, "search", "stranger", "--history"))[0].removed, true);
  await underCap(there, "view", "--out", join(temporaryFolder(), "page.html"));
  await underCap(there, "purge", "--text", "hunter2");
  await underCap(here, "sync", ours);
  assert.ok(readFileSync(join(ours, "big.md"), "utf8") === `${body}The code is [purged].\n`);
});

test("under the same cap, recall reads one file of 63 MB with CRLF", async () => {
  const [agent, folder] = [localAgent(), temporaryFolder()];
  const text = `${bulk("a", 63 * MB)}# Ports\n- Staging is on 8443.\n`;
  writeFileSync(join(folder, "big.md"), text.replaceAll("\n", "\r\n"));
  await underCap(agent, "backup", "--from", folder);
  assert.match(JSON.stringify(await underCap(agent, "memory-recall", "--files", "staging")), /Staging is on 8443/);
});

test("under the same cap, a history of 600 MB is listed, verified, repaired and purged", async () => {
  const [agent, folder] = [localAgent(), temporaryFolder()];
  const root = join(agent.env.COLONY_MEMORY_VAULT, ROOT_FILE);
  let earlierRoot;
  for (let version = 0; version < 10; version++) {
    if (version === 9) earlierRoot = readFileSync(root);
    writeFileSync(join(folder, "big.md"), `${version % 4 === 0 ? "hunter2" : ""}${bulk(version, 60 * MB)}`);
    await underCap(agent, "backup", "--from", folder);
  }
  assert.equal((await underCap(agent, "list-snapshots")).length, 10);
  // The last backup's packs are then strays.
  writeFileSync(root, earlierRoot);
  assert.equal((await underCap(agent.elsewhere(), "verify")).snapshots, 9);
  rmSync(root);
  const { snapshots, lost } = await underCap(agent, "verify", "--repair");
  assert.deepEqual([snapshots, lost], [10, []]);
  assert.equal((await underCap(agent, "purge", "--text", "hunter2")).snapshots_changed, 3);
  assert.deepEqual(await underCap(agent, "search", "hunter2", "--history"), []);
  assert.equal((await underCap(agent, "verify")).snapshots, 10);
});

test("an answer that leaves something out for its size says so", async () => {
  const story = new Story();
  const long = `Start of the line ${"= ".repeat(MB)}and the end of it`;
  await story.save({
    "a.md": `${long}\n`,
    "b.md": `Gone first, and soon forgotten.\n${bulk("b", 40 * MB)}`.replaceAll("=", "w"),
  });
  const blamed = await story.ask("blame", { name: "a.md", match: "THE END" });
  assert.ok(blamed.result[0].text === `${long.slice(0, MB)}…`);
  assert.match(blamed.warnings[0].message, /Line 1 is cut after 1 MB/);
  const all = await story.ask("blame", { name: "b.md" });
  assert.match(all.warnings[0].message, new RegExp(`from_line ${all.result.length + 1}\\.`));

  const first = await story.save({ "b.md": null });
  assert.deepEqual(warningCodes(await story.ask("diff")), []);
  assert.match(JSON.stringify((await story.ask("diff", { brief: true })).warnings), /patch is cut after 16 MB/);
  await story.save({ "c.md": bulk("c", 40 * MB).replaceAll("=", "v") });
  await story.save({ "c.md": null });
  const { result, warnings } = await story.ask("lost");
  assert.deepEqual([result[0].name, result[0].text.endsWith("…")], ["c.md", true]);
  assert.match(warnings[0].message, new RegExp(`losses up to ${first} may be missing`));
  assert.match(warnings[1].message, /Passages are cut/);
});

test("a machine that syncs between the rounds of a purge does not bring back what was erased", async () => {
  for (const [purge, expected] of [
    [{ text: "hunter2" }, "The code is [purged] (prod)\n"],
    [{ names: ["code.md"] }, undefined],
  ]) {
    const vault = new MemoryVault(2 ** 30);
    const [a, b] = [new Replica(vault), new Replica(vault)];
    const code = "The code is hunter2\n";
    await a.ok("backup", { documents: { "big.md": bulk("a", 50 * MB), "code.md": `Old\n${code}` } });
    await a.ok("backup", { documents: { "big.md": bulk("b", 50 * MB), "code.md": code } });
    await b.sync();
    let rounds = 0;
    const watched = Object.create(vault);
    watched.put = async (name, content, condition, ...rest) => {
      const stored = await vault.put(name, content, condition, ...rest);
      if (condition?.ifMatch && rounds++ === 0) await b.sync();
      return stored;
    };
    assert.equal((await a.ok("purge", purge, watched)).snapshots_changed, 2);
    assert.ok(rounds > 1);
    const edited = b.files["code.md"]?.replace("\n", " (prod)\n");
    if (edited) b.write({ "code.md": edited });
    await b.sync();
    assert.equal((await a.ok("restore", { max_bytes: 1000 }))["code.md"], expected);
    assert.ok(!b.kept().includes("hunter2"));
  }
});

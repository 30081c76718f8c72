import assert from "node:assert/strict";
import { localAgent, noise, warningCodes } from "../support/agent.js";
import { contentOf, folderOf, inBothFormats } from "../support/folders.js";

/** An agent, and its owner at the command line. */
function cast(format) {
  const agent = localAgent({ COLONY_MEMORY_FORMAT: String(format) });
  const run = async (...words) => {
    const { code, stdout, stderr } = await agent.command(words);
    assert.equal(code, 0, stderr);
    return JSON.parse(stdout);
  };
  return { agent, run };
}

inBothFormats("a stub, backed up 20 more times with prune_keep 14, is recovered from", async (format) => {
  const { agent, run } = cast(format);
  const whole = { "MEMORY.md": noise(6000), "USER.md": "Prefers tea.\n" };
  const folder = folderOf(whole);
  const nightly = { action: "backup", from: [folder], prune_keep: 14 };
  assert.equal((await agent.ok(nightly)).format, format);
  folderOf({ "MEMORY.md": "# Memory\n" }, folder);
  assert.deepEqual(warningCodes(await agent.ask(nightly)), ["SHRINK"]);
  for (let night = 0; night < 20; night++) {
    folderOf({ "MEMORY.md": `# Memory\nnight ${night}\n` }, folder);
    await agent.ok(nightly);
  }
  const history = await run("log");
  const pinned = history.filter((info) => info.pinned);
  assert.deepEqual([history.length, pinned.length], [15, 1]);
  await run("restore", "--snapshot-id", pinned[0].snapshot_id, "--to", folder, "--overwrite");
  assert.deepEqual(contentOf(folder), whole);
});

inBothFormats("a deleted sentence is found by search, and only its file is restored", async (format) => {
  const { run } = cast(format);
  const servers = "# Servers\nThe staging database listens on port 5433.\nDeploy on Tuesdays.\n";
  const folder = folderOf({ "notes/servers.md": servers, "MEMORY.md": "old\n" });
  await run("backup", folder);
  await run("backup", folderOf({ "notes/servers.md": "# Servers\nDeploy on Tuesdays.\n" }, folder));
  await run("backup", folderOf({ "MEMORY.md": "newer\n" }, folder));
  assert.deepEqual(await run("search", "staging port"), []);
  const [hit] = await run("search", "staging port", "--history");
  assert.equal(hit.excerpt, "The staging database listens on port 5433.");
  await run("restore", "--snapshot-id", hit.snapshot_id, "--names", hit.name, "--to", folder, "--overwrite");
  assert.deepEqual(contentOf(folder), { "notes/servers.md": servers, "MEMORY.md": "newer\n" });
});

inBothFormats("four writers merge at once and lose nothing", async (format) => {
  const { agent } = cast(format);
  const expected = {};
  const write = async (writer) => {
    const own = agent.elsewhere();
    for (let round = 0; round < 4; round++) {
      const documents = { [`${writer}/${round}.md`]: `${writer} wrote ${round}` };
      Object.assign(expected, documents);
      await own.backup(documents, { merge: true });
    }
  };
  await Promise.all(["north", "east", "south", "west"].map(write));
  assert.deepEqual(await agent.restore(), expected);
  assert.equal((await agent.ids()).length, 16);
});

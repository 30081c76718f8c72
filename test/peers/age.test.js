import assert from "node:assert/strict";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gunzipSync } from "node:zlib";
import { localAgent, noise } from "../support/agent.js";
import { run } from "./support/tools.js";

test("the age program opens our root and our pack, with our key and with a recovery key of its own", async () => {
  const plain = localAgent();
  const [ours, theirs, file] = ["ours.key", "theirs.key", "file.age"].map((name) => join(plain.home, name));
  await plain.command(["keygen", "--out", ours]);
  await run("age-keygen", ["-o", theirs]);
  const recipient = (await run("age-keygen", ["-y", theirs])).stdout.trim();
  const agent = plain.with({ COLONY_MEMORY_SECRET_FILE: ours, COLONY_MEMORY_RECIPIENTS: recipient });
  const documents = { "MEMORY.md": noise(200_000) };
  await agent.backup(documents);
  const { issuer } = await agent.backup({ ...documents, "tail.md": "in the root" });

  const vault = agent.env.COLONY_MEMORY_VAULT;
  for (const key of [ours, theirs]) {
    let opened = "";
    for (const name of readdirSync(vault)) {
      writeFileSync(file, Buffer.from(JSON.parse(readFileSync(join(vault, name), "utf8")).data, "base64"));
      opened += gunzipSync((await run("age", ["--decrypt", "-i", key, file], { encoding: "buffer" })).stdout);
    }
    assert.ok(opened.includes(documents["MEMORY.md"]) && opened.includes("in the root"));
  }
  const owner = plain.elsewhere({ COLONY_MEMORY_SECRET_FILE: theirs, COLONY_MEMORY_TRUST: issuer });
  assert.equal((await owner.restore())["tail.md"], "in the root");
});

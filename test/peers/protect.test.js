import assert from "node:assert/strict";
import { delimiter, join } from "node:path";
import { test } from "node:test";
import { finished, ROOT, temporaryFolder } from "../support/agent.js";
import { DRIVERS } from "./support/host-drivers.js";
import { hostFolders, skip, startIsolated } from "./support/hosts.js";
import { packed, projectWith } from "./support/tools.js";

const executable = join(await projectWith(await packed()), "node_modules/colony-memory/bin/colony-memory.js");

for (const runtime of Object.keys(DRIVERS)) {
  test(`${runtime}: a turn's memory is saved, comes back for another user, and a refusal is shown`, {
    skip,
  }, async () => {
    const PATH = [...(await hostFolders(runtime)), "/usr/bin", "/bin"].join(delimiter);
    const story = [
      process.execPath,
      "--import",
      "tsx",
      join(ROOT, "test/peers/support/host-story.js"),
      runtime,
      executable,
      PATH,
    ];
    const { code, stderr } = await finished(
      startIsolated(story, { cwd: ROOT, env: { PATH, HOME: temporaryFolder() } }),
    );
    assert.equal(code, 0, stderr);
  });
}

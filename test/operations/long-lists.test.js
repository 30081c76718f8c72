import { test } from "node:test";
import { localAgent } from "../support/agent.js";

test("a long list of the wrong kind is refused by its name", async () => {
  await localAgent().fails({ action: "backup", from: Array(300_000).fill(1) }, "INVALID_ARGS", /from/);
});

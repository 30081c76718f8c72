import assert from "node:assert/strict";
import { test } from "node:test";
import { Pool } from "undici";
import { dispatcherFor } from "../../src/net/dispatcher.ts";

test("undici's private path still leads to its public Pool", async () => {
  const dispatcher = await dispatcherFor(new URL("http://unused.invalid"), {});
  assert.equal(dispatcher.constructor, Pool);
  await dispatcher.destroy();
});

import assert from "node:assert/strict";
import { test } from "node:test";
import plugin from "../../openclaw/index.js";

function handlersFor(command) {
  const handlers = {};
  plugin.register({
    pluginConfig: { command },
    logger: { warn() {} },
    on: (name, handler) => Object.assign(handlers, { [name]: handler }),
  });
  return handlers;
}

test("a warning is added to one reply, and a hook that cannot start gives one", async () => {
  for (const [command, warning] of [
    [["/bin/sh", "-c", `echo '{"systemMessage": "Not saved."}'`], /^Hi\n\nNot saved\.$/],
    [["/absent/colony-memory"], /^Hi\n\n.*doctor/],
  ]) {
    const { agent_end, reply_payload_sending } = handlersFor(command);
    await agent_end({}, { sessionId: "one" });
    assert.equal(reply_payload_sending({ payload: { mediaUrl: "a.png" } }), undefined);
    assert.match(reply_payload_sending({ payload: { text: "Hi" } }).payload.text, warning);
    assert.equal(reply_payload_sending({ payload: { text: "Hi" } }), undefined);
  }
});

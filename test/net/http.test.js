import assert from "node:assert/strict";
import { createServer } from "node:http";
import { test } from "node:test";
import { HttpClient } from "../../src/net/http.ts";

const GET = { method: "GET", path: "/" };

/** A client of a server that gives these answers in turn, and then the last one again. */
async function clientOf(t, timeoutSeconds, ...answers) {
  const server = createServer((_, response) => (answers.length > 1 ? answers.shift() : answers[0])(response));
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  t.after(() => server.close().closeAllConnections());
  return new HttpClient(new URL(`http://127.0.0.1:${server.address().port}`), { timeoutSeconds });
}

const whole = (response) => response.end("whole");
const silent = () => undefined;
const half = (response, then) => response.writeHead(200, { "content-length": 10 }).write("half", then);

test("an answer that is cut short, too large or not begun is asked for again", async (t) => {
  const cut = (response) => half(response, () => response.destroy());
  const huge = (response) => response.end(Buffer.alloc(33 * 2 ** 20));
  for (const first of [cut, huge, silent]) {
    const client = await clientOf(t, first === silent ? 3 : 30, first, whole);
    assert.equal(String((await client.send(GET)).body), "whole");
  }
});

test("an answer that stalls ends at the deadline", async (t) => {
  const client = await clientOf(t, 0.3, (response) => half(response));
  await assert.rejects(client.send(GET), { code: "VAULT_UNAVAILABLE", message: /no answer within 0.3 s/ });
});

test("closing ends what is under way, and nothing more is sent", async (t) => {
  let requests = 0;
  const client = await clientOf(t, 30, () => {
    requests++;
    client.close();
  });
  await assert.rejects(client.send(GET), { code: "VAULT_UNAVAILABLE" });
  await assert.rejects(client.send(GET), { code: "VAULT_UNAVAILABLE" });
  assert.equal(requests, 1);
});

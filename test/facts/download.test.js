import assert from "node:assert/strict";
import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { test } from "node:test";
import { resolveSettings } from "../../src/config/settings.ts";
import { downloadModel } from "../../src/facts/vector/download.ts";
import { freeModels, usingModel } from "../../src/facts/vector/loaded.ts";
import { temporaryFolder } from "../support/agent.js";

const WEIGHTS = randomBytes(300_000);
const PIN = { bytes: WEIGHTS.length, sha256: createHash("sha256").update(WEIGHTS).digest("hex") };

/** `replies` answer the requests in turn. */
async function hub(t, ...replies) {
  const starts = [];
  const server = createServer((request, response) => {
    starts.push(Number(/\d+/.exec(request.headers.range ?? "0")));
    replies.shift()(response, starts.at(-1));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close());
  const folder = temporaryFolder();
  const settings = resolveSettings({ home: folder, modelHub: `http://127.0.0.1:${server.address().port}` });
  const model = { repository: "a/b", revision: "c", files: { weights: PIN } };
  return { starts, folder, download: () => downloadModel(model, folder, settings, () => undefined) };
}

const firstPart = (response) => response.end(WEIGHTS.subarray(0, 100_000));
const refusal = (response) => response.writeHead(503).end();
const rest = (response, start) => response.writeHead(206).end(WEIGHTS.subarray(start));
const whole = (response) => response.end(WEIGHTS);

test("a download goes on where it stopped, also from a server that knows no ranges", async (t) => {
  for (const last of [rest, whole]) {
    const { starts, folder, download } = await hub(t, firstPart, refusal, last);
    await assert.rejects(download(), { code: "FILE_ERROR", message: /status 503/ });
    await download();
    await download();
    assert.deepEqual(starts, [0, 100_000, 100_000]);
    assert.deepEqual([readdirSync(folder), readFileSync(join(folder, "weights"))], [["weights"], WEIGHTS]);
  }
});

test("a proxy that is no URL is named as the cause", async () => {
  const folder = temporaryFolder();
  const settings = resolveSettings({
    home: folder,
    modelHub: "https://127.0.0.1:1",
    httpsProxy: "socks5://127.0.0.1:1",
  });
  const model = { repository: "a/b", revision: "c", files: { weights: PIN } };
  await assert.rejects(
    downloadModel(model, folder, settings, () => undefined),
    { code: "INVALID_CONFIG", message: /https_proxy must be/ },
  );
});

test("a file without its pinned hash is never kept", async (t) => {
  const forged = (response) => response.end(randomBytes(WEIGHTS.length));
  const { folder, download } = await hub(t, forged, rest, whole);
  await assert.rejects(download(), { code: "INTEGRITY_FAILED" });
  assert.deepEqual(readdirSync(folder), []);
  writeFileSync(join(folder, "weights.part"), "spoilt");
  await download();
  assert.deepEqual(readFileSync(join(folder, "weights")), WEIGHTS);
});

test("a model is loaded once, and freed only after its work has ended", async () => {
  const events = [];
  const load = async () => events.push("load") && { model: { free: async () => events.push("free") } };
  const work = () => new Promise((resolve) => setImmediate(() => resolve(events.push("work"))));
  await Promise.all([usingModel("f", "1", load, work), usingModel("f", "1", load, work), freeModels()]);
  assert.deepEqual(events, ["load", "work", "work", "free"]);
});

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { cpSync, existsSync, readFileSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { compileKernel } from "../../scripts/kernel.ts";
import { KERNEL } from "../../src/facts/vector/bert/kernel.ts";
import { loadBert } from "../../src/facts/vector/bert/load.ts";
import { Agent, filesUnder, finished, temporaryFolder, warningCodes } from "../support/agent.js";
import { keysOf } from "../support/facts.js";
import { packed, projectWith, run } from "./support/tools.js";

// Its install script would fetch GPU libraries from outside the registry.
process.env.ONNXRUNTIME_NODE_INSTALL = "skip";

const NETWORK = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => /^(NODE_EXTRA_CA_CERTS|HTTPS_PROXY|NO_PROXY)$/i.test(name)),
);
const DOWNLOAD = { action: "memory_enable", operation: "download" };
const FACTS = {
  1: "Ann owns a labrador.",
  2: "Invoices go out on the first of the month.",
  3: "The server runs Debian.",
};
const ONNX_VECTORS = `
  import { pipeline } from "@huggingface/transformers";
  const [folder, ...texts] = process.argv.slice(1);
  const extract = await pipeline("feature-extraction", folder, { dtype: "q8", local_files_only: true });
  const vectors = [];
  for (const text of texts) vectors.push([...(await extract(text, { pooling: "mean", normalize: true })).data]);
  console.log(JSON.stringify(vectors));`;

test("full, with the real model", async (t) => {
  const project = await projectWith(await packed());
  const installed = (env) => {
    const agent = new Agent({ ...NETWORK, COLONY_MEMORY_VAULT: "local", COLONY_MEMORY_MODE: "full", ...env });
    agent.start = () => spawn(join(project, "node_modules/.bin/colony-memory"), { env: agent.env, cwd: agent.home });
    return agent;
  };
  const agent = installed();
  const models = join(agent.home, "cache/models");
  const folder = join(models, "Xenova/all-MiniLM-L6-v2");
  const recall = async (query, who = agent) => {
    const reply = await who.ask({ action: "memory_recall", query, limit: 1 });
    return [...keysOf(reply.result), ...warningCodes(reply)];
  };
  const items = Object.entries(FACTS).map(([key, value]) => ({ key, value }));
  await agent.ok({ action: "memory_write", items });

  await t.test("nothing is downloaded before consent", async () => {
    assert.deepEqual(await recall("Who has a dog?"), ["CONSENT_NEEDED"]);
    assert.ok(!existsSync(models));
  });

  await t.test("a download that was killed finishes, and existing facts get their vectors", async () => {
    const child = agent.start();
    const ended = finished(child);
    child.stdin.end(JSON.stringify(DOWNLOAD));
    while (!existsSync(join(folder, "tokenizer.json")) && child.exitCode === null) await sleep(1);
    child.kill("SIGKILL");
    assert.equal((await ended).stdout, "");
    assert.deepEqual(await recall("labrador"), ["1", "MODEL_UNAVAILABLE"]);
    const { consent, vector } = await agent.ok(DOWNLOAD);
    assert.deepEqual([consent, vector, filesUnder(folder).length], ["granted", true, 4]);
    assert.deepEqual(await recall("Who has a dog?"), ["1"]);
    assert.deepEqual(await recall("When do we bill customers?"), ["2"]);
  });

  await t.test("a new fact is found by meaning, until that is disabled", async () => {
    await agent.ok({ action: "memory_write", key: "4", value: "Bob cannot eat peanuts." });
    assert.deepEqual(await recall("food allergy"), ["4"]);
    assert.equal((await agent.ok({ action: "memory_enable", operation: "disable" })).vector, false);
    assert.deepEqual(await recall("food allergy"), []);
    await agent.ok(DOWNLOAD);
  });

  await t.test("a local folder works without a download", async () => {
    const copy = join(temporaryFolder(), "my model é");
    cpSync(folder, copy, { recursive: true });
    const other = installed({ COLONY_MEMORY_MODEL: copy });
    await other.ok({ action: "memory_write", items });
    assert.deepEqual(await recall("operating system", other), ["3"]);
    assert.ok(!existsSync(join(other.home, "cache/models")));
  });

  await t.test("with no mode set, consent is enough", async () => {
    const unset = installed({ COLONY_MEMORY_HOME: agent.home, COLONY_MEMORY_MODE: "" });
    assert.equal((await unset.ok({ action: "memory_enable" })).mode, "full");
    assert.deepEqual(await recall("Who has a dog?", unset), ["1"]);
  });

  await t.test("the kernel agrees with ONNX Runtime, which runs a model that it cannot", async () => {
    const copy = join(temporaryFolder(), "other");
    cpSync(folder, copy, { recursive: true });
    const config = JSON.parse(readFileSync(join(copy, "config.json"), "utf8"));
    writeFileSync(join(copy, "config.json"), JSON.stringify({ ...config, hidden_act: "unknown to the kernel" }));
    const theirs = installed({ COLONY_MEMORY_MODEL: copy });
    await theirs.fails(DOWNLOAD, "INVALID_CONFIG", /npm install @huggingface\/transformers/);
    await run("npm", ["install", "--prefer-offline", "@huggingface/transformers@4"], { cwd: project });
    await theirs.ok({ action: "memory_write", items });
    assert.deepEqual(await recall("Who has a dog?", theirs), ["1"]);

    const texts = [...Object.values(FACTS), "Zoë's café in 東京 closes at 9:30!", `${Object.values(FACTS)} `.repeat(6)];
    const { stdout } = await run("node", ["--input-type=module", "-e", ONNX_VECTORS, folder, ...texts], {
      cwd: project,
    });
    const files = { folder, weights: "onnx/model_quantized.onnx", stamp: "", check() {} };
    const ours = await loadBert(files, join(temporaryFolder(), "prepared"));
    for (const [place, expected] of JSON.parse(stdout).entries()) {
      const { vector } = await ours.embed(texts[place]);
      const cosine = expected.reduce((sum, part, at) => sum + part * vector[at], 0) / Math.hypot(...vector);
      // ONNX Runtime rounds each layer's input to 8 bits, which leaves 0.993. A wrong constant in GELU gives 0.975.
      assert.ok(cosine > 0.985, `${cosine} for ${texts[place]}`);
    }
  });

  await t.test("a damaged model gives words and a warning, until it is downloaded again", async () => {
    truncateSync(join(folder, "onnx/model_quantized.onnx"), 1_000_000);
    assert.deepEqual(await recall("labrador"), ["1", "MODEL_UNAVAILABLE"]);
    await agent.ok(DOWNLOAD);
    assert.deepEqual(await recall("Who has a dog?"), ["1"]);
  });

  await t.test("the multilingual model finds across languages, with vectors of its own", async () => {
    await agent.ok({ ...DOWNLOAD, model: "multilingual" });
    assert.deepEqual(await recall("У кого есть собака?"), ["1"]);
    assert.deepEqual(await recall("什么时候寄发票"), ["2"]);
  });
});

test("the compiled kernel is current", async () => {
  assert.ok(KERNEL === (await compileKernel()), "Run npx tsx scripts/kernel.ts");
});

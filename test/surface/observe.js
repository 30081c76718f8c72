// What a program can rely on in a built copy of this package, seen from outside, as one statement a line.
// A line that a release had must stay true, so a promise is worded so that losing it removes its line.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { finished, localAgent, temporaryFolder } from "../support/agent.js";
import { folderOf } from "../support/folders.js";

const read = (root, path) => readFileSync(join(root, path), "utf8");
const matches = (text, pattern) => [...text.matchAll(pattern)].map(([, found]) => found);

async function output(root, executable, words, { agent = localAgent(), input = "" } = {}) {
  const path = join(root, JSON.parse(read(root, "package.json")).bin[executable]);
  const child = spawn(process.execPath, [path, ...words], { env: agent.env, cwd: agent.home });
  const result = finished(child);
  child.stdin.end(input);
  const { code, stdout, stderr } = await result;
  assert.equal(code, 0, `${executable} ${words.join(" ")}: ${stdout}${stderr}`);
  return stdout;
}

/** An argument must stay optional, and a result's field must stay present: `presence` says which to record. */
function* schemaLines(path, schema, presence) {
  for (const option of schema.anyOf ?? schema.oneOf ?? []) yield* schemaLines(path, option, presence);
  for (const type of [schema.type ?? []].flat()) yield `${path}: ${type}`;
  for (const value of schema.enum ?? []) yield `${path} = ${value}`;
  if (schema.items) yield* schemaLines(`${path}[]`, schema.items, presence);
  if (schema.additionalProperties) yield* schemaLines(`${path}.*`, schema.additionalProperties, presence);
  for (const [name, member] of Object.entries(schema.properties ?? {})) {
    if ((schema.required?.includes(name) ? "required" : "optional") === presence) yield `${path}.${name} ${presence}`;
    yield* schemaLines(`${path}.${name}`, member, presence);
  }
}

function* valueLines(path, value) {
  if (value === null) yield path;
  else if (Array.isArray(value)) {
    yield `${path}: array`;
    for (const item of value) yield* valueLines(`${path}[]`, item);
  } else if (typeof value === "object") {
    for (const [name, member] of Object.entries(value)) yield* valueLines(`${path}.${name}`, member);
  } else yield `${path}: ${typeof value}`;
}

function actions(root) {
  const { input_schema, output_schema } = JSON.parse(read(root, "skill.json"));
  return [
    ...input_schema.oneOf.flatMap((schema) => [...schemaLines(`${schema.title} argument`, schema, "optional")]),
    ...output_schema.properties.result.anyOf.flatMap((schema) => [
      ...schemaLines(`${schema.title} result`, schema, "required"),
    ]),
  ];
}

function codes(root) {
  const sections = read(root, "docs/reference.md").split(/^## /m);
  return ["Error", "Warning"].flatMap((kind) => {
    const section = sections.find((text) => text.startsWith(`${kind} codes`));
    return matches(section, /^\| `(\w+)`/gm).map((code) => `${kind} ${code}`);
  });
}

const variables = (root) => JSON.parse(read(root, "skill.json")).permissions.env_vars;

function flagLines(owner, help) {
  return matches(help, /^ {2}((?:-\w, )?--\S.*?)(?: {2}|$)/gm).flatMap((usage) => {
    const takes = usage.endsWith("…") ? "values" : / [^-]\S*$/.test(usage) ? "a value" : "no value";
    return matches(usage, /(--[\w-]+)/g).flatMap((flag) =>
      [takes, ...(takes === "values" ? ["a value"] : [])].map((what) => `${owner} ${flag} takes ${what}`),
    );
  });
}

const commandsIn = (help) => matches(help, /^ {2}([a-z][\w-]*(?:, [\w-]+)*) {2}/gm).flatMap((row) => row.split(", "));

async function commands(root) {
  const help = await output(root, "colony-memory", ["--help"]);
  const lines = flagLines("every command", help);
  for (const name of commandsIn(help)) {
    lines.push(name, ...flagLines(name, await output(root, "colony-memory", [name, "--help"])));
  }
  const oldPlugin = commandsIn(await output(root, "colony-memory-hermes", ["--help"]));
  const fledge = matches(await output(root, "fledge-memory", ["--help"]), /^ {2}(\w+) /gm);
  return [
    ...lines,
    ...oldPlugin.map((name) => `colony-memory-hermes ${name}`),
    ...fledge.map((name) => `fledge-memory ${name}`),
  ];
}

/** Runs every command that takes bare words, or that is no action and so has no schema, and notes what it answers. */
async function answers(root) {
  const notes = folderOf({ "a.md": "metric units\n" });
  const [oldKey, newKey, facts, plugins] = ["old", "new", "facts", "skills"].map((name) =>
    join(temporaryFolder(), name),
  );
  const lines = [];
  let agent = localAgent({ COLONY_MEMORY_DIR: notes });
  const run = async (command, ...words) => {
    const printed = await output(root, "colony-memory", [command, ...words], { agent });
    const answer = /^[[{]/.test(printed) ? JSON.parse(printed) : printed;
    lines.push(...(printed === "" ? [`${command} prints nothing`] : valueLines(command, answer)));
    return answer;
  };
  await run("keygen");
  await run("keygen", "--out", oldKey);
  await run("keygen", "--out", newKey);
  agent = agent.with({ COLONY_MEMORY_SECRET_FILE: oldKey });
  const first = await run("backup", notes, "-m", "First");
  folderOf({ "a.md": "metric units\nand more\n" }, notes);
  await run("auto-backup");
  await run("auto-backup");
  await run("auto-restore");
  await run("doctor");
  await run("search", "metric", "units");
  await run("log", "a.md", "-n", "5");
  await run("restore", "--list");
  await run("pin", first.snapshot_id);
  await run("copy", "--to-vault", join(temporaryFolder(), "copy"));
  await run("delete-snapshot", (await run("backup", notes, "--label", "other")).snapshot_id, "--label", "other");
  await run("memory-write", "Prefers metric units.", "--key", "units", "--ttl", "1");
  await run("memory-promote", "units", "durable");
  await run("memory-recall", "metric", "units");
  await run("memory-export", facts);
  await run("memory-export");
  await run("memory-forget", "units");
  await run("memory-import", facts);
  await run("memory-enable", "decline");
  await run("install", "codex", "--to", plugins);
  await run("rekey", "--new-secret-file", newKey);
  agent = agent.elsewhere({ COLONY_MEMORY_SECRET_FILE: newKey, COLONY_MEMORY_DIR: temporaryFolder() });
  await run("auto-restore");
  return lines;
}

async function mcpTools(root) {
  const hello = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "test", version: "1" } };
  const input = [{ method: "initialize", params: hello }, { method: "tools/list" }]
    .map((message, id) => `${JSON.stringify({ jsonrpc: "2.0", id, ...message })}\n`)
    .join("");
  const lines = [];
  for (const words of [["mcp"], ["mcp", "--all"]]) {
    const replies = (await output(root, "colony-memory", words, { input })).trim().split("\n").map(JSON.parse);
    for (const { name, inputSchema } of replies.find(({ id }) => id === 1).result.tools) {
      lines.push(...schemaLines(`${words.join(" ")} ${name}`, inputSchema, "optional"));
    }
  }
  return lines;
}

function hermes(root) {
  const tools = Object.values(JSON.parse(read(root, "hermes/tools.json")));
  return [
    ...tools.flatMap(({ name, parameters }) => [...schemaLines(name, parameters, "optional")]),
    ...matches(read(root, "hermes/plugin.yaml"), /^ {2}- (.+)/gm),
  ];
}

async function library(root) {
  const { exports } = JSON.parse(read(root, "package.json"));
  const values = await import(pathToFileURL(join(root, exports["."].default)));
  return [
    ...Object.keys(exports).map((path) => `path ${path}`),
    ...valueLines("export", { ...values }),
    ...valueLines("client", values.createClient()),
    ...Object.keys(values.optionsFromEnvironment()).map((name) => `option ${name}`),
  ];
}

export const PARTS = { actions, codes, variables, commands, answers, mcpTools, hermes, library };

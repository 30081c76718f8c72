import { readFileSync } from "node:fs";
import { gunzipSync, gzipSync } from "node:zlib";
import { sha256Hex } from "../../src/crypto/hash.ts";
import { parseV2Name } from "../../src/format/v2/names.ts";
import { filesUnder } from "./agent.js";

export const ROOT_FILE = "cmem2.default.root.json";

export const packNames = (vault) => [...vault.files.keys()].filter((name) => parseV2Name(name)?.kind === "pack");

/** All that someone without the secret can read in a file: its text, and what its base64 holds, inflated. */
export function readable(content) {
  const layers = [...content.matchAll(/[A-Za-z0-9+/]{24,}={0,2}/g)].map(([text]) => {
    const bytes = Buffer.from(text, "base64");
    return (bytes[0] === 0x1f && bytes[1] === 0x8b ? gunzipSync(bytes, { finishFlush: 2 }) : bytes).toString("latin1");
  });
  return [content, ...layers].join("\n");
}

/** The same for every file of a vault and of some homes. */
export function everythingIn(vault, ...homes) {
  const local = homes.flatMap((home) => filesUnder(home).map((path) => [path, readFileSync(path, "latin1")]));
  const stored = [...vault.files].map(([name, { content }]) => [name, content]);
  return [...stored, ...local].map(([name, content]) => `${name}\n${readable(content)}`).join("\n");
}

/** The inflated bytes of an unencrypted format 2 file. */
export const inflated = (content) => gunzipSync(Buffer.from(JSON.parse(content).data, "base64"));

export function wrapped(bytes, codec = "gzip") {
  const data = bytes.toString("base64");
  return JSON.stringify({ format: "colony-memory/2", codec, sha256: sha256Hex(data), data });
}

export const sealed = (bytes) => wrapped(gzipSync(bytes));

/** The index of an unencrypted root. */
export const rootIndex = (vault) => JSON.parse(inflated(vault.files.get(ROOT_FILE).content).toString().split("\n")[1]);

/** The text with one character changed, at a share of its length. */
export function flipped(content, share = 0.5) {
  const at = Math.floor(content.trimEnd().length * share);
  return content.slice(0, at) + (content[at] === "A" ? "B" : "A") + content.slice(at + 1);
}

export const damage = (vault, name, share) => vault.put(name, flipped(vault.files.get(name).content, share));

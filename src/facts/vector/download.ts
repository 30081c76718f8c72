// The only code that fetches a model.

import { createHash } from "node:crypto";
import { closeSync, constants, createReadStream, openSync, renameSync, rmSync, statSync, writeSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Settings } from "../../config/settings.js";
import { ColonyMemoryError, fileError, systemCode } from "../../errors.js";
import { MB } from "../../limits.js";
import { makePrivateFolder } from "../../local/private-file.js";
import { proxyUrl } from "../../net/transport.js";
import type { Published } from "./catalogue.js";

const SILENCE_MS = 60_000;

type Pin = Published["files"][string];
type Progress = (step: string) => void;

/** A file gets its name only once it has its pinned hash. Until then it is a `.part`, which a later run continues. */
export async function downloadModel(
  model: Published,
  folder: string,
  settings: Settings,
  progress: Progress,
): Promise<void> {
  for (const [name, pin] of Object.entries(model.files)) {
    const path = join(folder, name);
    if (await hasPinnedContent(path, pin)) continue;
    const url = `${settings.facts.modelHub}/${model.repository}/resolve/${model.revision}/${name}`;
    const part = `${path}.part`;
    const failure = (cause: string): ColonyMemoryError => {
      const problem = `${name} of ${model.repository} could not be downloaded (${cause}).`;
      const advice = "Run this again to go on from there, or set COLONY_MEMORY_MODEL to a folder that holds the model.";
      return new ColonyMemoryError("FILE_ERROR", `${problem} ${advice}`, { retryable: true });
    };
    for (let mayBeSpoilt = sizeOf(part) > 0; ; mayBeSpoilt = false) {
      // A connection that breaks is tried again for as long as each brings more.
      while (sizeOf(part) < pin.bytes) {
        const before = sizeOf(part);
        const cause = await fetchRest(url, part, pin, settings, progress);
        if (sizeOf(part) <= before) throw failure(cause ?? "it is cut short");
      }
      if (await hasPinnedContent(part, pin)) break;
      rmSync(part, { force: true });
      if (mayBeSpoilt) continue;
      throw new ColonyMemoryError(
        "INTEGRITY_FAILED",
        `${name} of ${model.repository} does not have its pinned hash, and was discarded.`,
      );
    }
    renameSync(part, path);
  }
}

export async function hasPinnedContent(path: string, { bytes, sha256 }: Pin): Promise<boolean> {
  if (sizeOf(path) !== bytes) return false;
  const hash = createHash("sha256");
  try {
    for await (const chunk of createReadStream(path)) hash.update(chunk);
  } catch (error) {
    throw fileError("read", path, error);
  }
  return hash.digest("hex") === sha256;
}

/** Answers why it stopped early, if it did. */
async function fetchRest(
  url: string,
  part: string,
  pin: Pin,
  { network }: Settings,
  progress: Progress,
): Promise<string | undefined> {
  const { Agent, EnvHttpProxyAgent, fetch } = await import("undici");
  const { httpsProxy, noProxy } = network;
  const limits = { headersTimeout: SILENCE_MS, bodyTimeout: SILENCE_MS };
  const dispatcher =
    httpsProxy && url.startsWith("https:")
      ? new EnvHttpProxyAgent({ ...limits, httpProxy: "", httpsProxy: proxyUrl(httpsProxy), noProxy })
      : new Agent(limits);
  let descriptor: number | undefined;
  try {
    makePrivateFolder(dirname(part));
    descriptor = openSync(part, constants.O_WRONLY | constants.O_CREAT, 0o600);
    const have = sizeOf(part);
    const response = await fetch(url, { dispatcher, headers: have > 0 ? { range: `bytes=${have}-` } : {} });
    const { ok, status, body } = response;
    if (!ok || !body) return `status ${status}`;
    // A server may ignore the range, and send it all.
    let position = status === 206 ? have : 0;
    for await (const chunk of body) {
      // At its place, not appended: two runs at once then write the same bytes over each other.
      position += writeSync(descriptor, chunk, 0, chunk.length, position);
      if (position > pin.bytes) break;
      progress(`Downloading the model: ${Math.round(position / MB)} of ${Math.ceil(pin.bytes / MB)} MB`);
    }
    return undefined;
  } catch (error) {
    if (/^E(NOSPC|ACCES|ROFS|DQUOT)$/.test(systemCode(error) ?? "")) throw fileError("write", part, error);
    return systemCode(error instanceof Error && error.cause) ?? systemCode(error) ?? "network fault";
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
    await dispatcher.destroy();
  }
}

const sizeOf = (path: string): number => statSync(path, { throwIfNoEntry: false })?.size ?? 0;

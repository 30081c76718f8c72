import { readFileSync } from "node:fs";
import { join } from "node:path";
import { sha256Hex } from "../../crypto/hash.js";
import { bestEffort, ifPresent } from "../../errors.js";
import { createIdentity, type Identity, readIdentity } from "../../facts/algorand/identity.js";
import { checkEnabled, openFacts } from "../../facts/open.js";
import type { FactStore } from "../../facts/store.js";
import { writePrivateFile } from "../../local/private-file.js";
import type { Context } from "../../operations/context.js";

export interface Project {
  /** Its `.fledge`. */
  folder: string;
  identity: Identity;
  store: FactStore;
  context: Context;
}

export const identityPath = (root: string): string => join(root, ".fledge", "memory-identity.json");

export async function openProject(root: string, context: Context): Promise<Project> {
  checkEnabled(context.settings);
  const folder = join(root, ".fledge");
  const identity = readIdentity(identityPath(root)) ?? (await createIdentity(identityPath(root)));
  const store = await openFacts(context, `fledge-${digest(`${identity.address} ${projectId(folder)}`)}`);
  await identity.check(store);
  return { folder, identity, store, context };
}

/** Kept in the project, so that its facts follow it when it moves. Made from the path, so that losing it costs nothing. */
function projectId(folder: string): string {
  const path = join(folder, "memory-project");
  const text = ifPresent("read", path, () => readFileSync(path, "latin1")) ?? "";
  const kept = /[0-9a-f]{24}/.exec(text.replaceAll("\0", ""));
  if (kept) return kept[0];
  const id = digest(folder);
  bestEffort(() => writePrivateFile(path, `${id}\n`, { durable: true }));
  return id;
}

function digest(text: string): string {
  return sha256Hex(text).slice(0, 24);
}

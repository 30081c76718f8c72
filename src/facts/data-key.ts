import { randomBytes } from "node:crypto";
import { lstatSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Settings } from "../config/settings.js";
import type { Cipher } from "../crypto/age.js";
import { bestEffort, ColonyMemoryError, ifPresent, onFile } from "../errors.js";
import { parseObject } from "../format/json.js";
import { writePrivateFile } from "../local/private-file.js";
import { Sealer } from "./sealer.js";

const KEY_FILE = "data.key";
/** The same key sealed directly by the secret, which spares each process the loading of age. It may be deleted. */
const SHORTCUT_FILE = "shortcut.key";
const KEY_BYTES = 32;
const KEPT = "It was left as it is.";

type Secrets = Pick<Settings, "secret" | "recipients">;
/** `bytes` is an age file if `wrapped`, and else the key. */
type StoredKey = { wrapped: boolean; bytes: Buffer };

/** Each store of facts is a folder in this one. */
export function factsFolder(dataDir: string): string {
  return join(dataDir, "facts");
}

export function hasDataKey(folder: string): boolean {
  return lstatSync(join(folder, KEY_FILE), { throwIfNoEntry: false }) !== undefined;
}

export async function newDataKey(secrets: Secrets): Promise<StoredKey> {
  const key = randomBytes(KEY_BYTES);
  return secrets.secret ? wrap(key, await cipherOf(secrets.secret, secrets)) : { wrapped: false, bytes: key };
}

export function storeDataKey(folder: string, { wrapped, bytes }: StoredKey): void {
  const path = join(folder, KEY_FILE);
  const content = { version: 1, [wrapped ? "age" : "key"]: bytes.toString("base64") };
  onFile("write", path, () => writePrivateFile(path, `${JSON.stringify(content)}\n`, { durable: true }));
}

/** The store's key, once `fits` has accepted it. A bare key is wrapped as soon as there is a secret. */
export async function loadDataKey(folder: string, secrets: Secrets, fits: (key: Buffer) => boolean): Promise<Buffer> {
  const stored = readStored(folder);
  const key = stored.wrapped ? await unwrap(folder, stored.bytes, secrets) : stored.bytes;
  if (!fits(key)) {
    const problem = `${named(folder)} is not the key of the database beside it. ${KEPT} Put the right one back.`;
    throw new ColonyMemoryError("DECRYPTION_FAILED", problem);
  }
  if (!stored.wrapped && secrets.secret) storeDataKey(folder, await wrap(key, await cipherOf(secrets.secret, secrets)));
  return key;
}

/** Wraps every store's key for `newCipher`, and answers how many. Changes nothing unless all can be opened. */
export async function rewrapDataKey(dataDir: string, oldCipher: Cipher, newCipher: Cipher): Promise<number> {
  const keys = new Map<string, Buffer>();
  for (const folder of storeFolders(dataDir)) {
    const { wrapped, bytes } = readStored(folder);
    const key = wrapped ? ((await oldCipher.decrypt(bytes)) ?? (await newCipher.decrypt(bytes))) : bytes;
    if (!key) throw new ColonyMemoryError("DECRYPTION_FAILED", `${named(folder)} opens with neither secret. ${KEPT}`);
    keys.set(folder, key);
  }
  for (const [folder, key] of keys) {
    storeDataKey(folder, await wrap(key, newCipher));
    // The shortcut, and what a killed process staged, would still open with the old secret.
    for (const name of readdirSync(folder).filter((name) => name === SHORTCUT_FILE || /\.key\..*\.tmp$/.test(name))) {
      rmSync(join(folder, name), { force: true });
    }
  }
  return keys.size;
}

function storeFolders(dataDir: string): string[] {
  const parent = factsFolder(dataDir);
  const folders = ifPresent("list", parent, () => {
    const entries = readdirSync(parent, { withFileTypes: true }).filter((entry) => !entry.isFile());
    return entries.map((entry) => join(parent, entry.name)).filter(hasDataKey);
  });
  return folders ?? [];
}

function readStored(folder: string): StoredKey {
  const path = join(folder, KEY_FILE);
  const text = ifPresent("read", path, () => readFileSync(path, "utf8"));
  if (text === undefined) {
    const advice = "Put it back, or move its folder aside and run memory_sync.";
    throw new ColonyMemoryError("FILE_ERROR", `${named(folder)} is missing, and the facts need it. ${advice}`);
  }
  const { version, key, age } = parseObject(text) ?? {};
  if (typeof version === "number" && version > 1) {
    throw new ColonyMemoryError("UNSUPPORTED_FORMAT", `${named(folder)} is from a newer colony-memory. Upgrade.`);
  }
  if (typeof age === "string") return { wrapped: true, bytes: Buffer.from(age, "base64") };
  const bytes = Buffer.from(typeof key === "string" ? key : "", "base64");
  if (bytes.length === KEY_BYTES) return { wrapped: false, bytes };
  throw new ColonyMemoryError("INTEGRITY_FAILED", `${named(folder)} is damaged. ${KEPT} Restore it from a copy.`);
}

async function unwrap(folder: string, file: Buffer, secrets: Secrets): Promise<Buffer> {
  const { secret } = secrets;
  if (!secret) {
    throw new ColonyMemoryError("MISSING_SECRET", "The facts are encrypted for a secret. Set COLONY_MEMORY_SECRET.");
  }
  const shortcut = join(folder, SHORTCUT_FILE);
  const [sealer, binding] = [new Sealer(secret), file.toString("base64")];
  const known = bestEffort(() => sealer.open(readFileSync(shortcut), binding));
  if (known) return known;
  const key = await (await cipherOf(secret, secrets)).decrypt(file);
  if (!key) {
    const problem = `${named(folder)} is for another secret, or damaged. ${KEPT} Check COLONY_MEMORY_SECRET.`;
    throw new ColonyMemoryError("DECRYPTION_FAILED", problem);
  }
  bestEffort(() => writePrivateFile(shortcut, sealer.seal(key, binding)));
  return key;
}

async function wrap(key: Buffer, cipher: Cipher): Promise<StoredKey> {
  return { wrapped: true, bytes: await cipher.encrypt(key) };
}

async function cipherOf(secret: string, { recipients }: Secrets): Promise<Cipher> {
  return (await import("../crypto/age.js")).Cipher.open([secret], recipients);
}

function named(folder: string): string {
  return `The key file ${JSON.stringify(join(folder, KEY_FILE))}`;
}

import { createHash, randomBytes } from "node:crypto";
import { linkSync, lstatSync, readFileSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { randomHex } from "../../crypto/hash.js";
import { bestEffort, ColonyMemoryError, fileError, onFile, systemCode } from "../../errors.js";
import { parseObject } from "../../format/json.js";
import { createSynced, flushFolder, makePrivateFolder } from "../../local/private-file.js";
import { readMeta, writeMeta } from "../schema.js";
import type { FactStore } from "../store.js";
import { Envelopes } from "./envelope.js";

const CHECKED = "checked identity";

/** A wallet and the key that its values are sealed for, from a file in fledge's form. */
export class Identity {
  readonly #mnemonic: string;

  constructor(
    private readonly path: string,
    readonly address: string,
    mnemonic: string,
    readonly envelopes: Envelopes,
  ) {
    this.#mnemonic = mnemonic;
  }

  get fingerprint(): string {
    const digits = createHash("sha256").update(this.envelopes.publicKey).digest("hex").slice(0, 16);
    return digits.toUpperCase().replace(/(.{4})(?!$)/g, "$1 ");
  }

  async signingKey(): Promise<Uint8Array> {
    const { mnemonicToSecretKey } = await import("algosdk");
    const account = bestEffort(() => mnemonicToSecretKey(this.#mnemonic));
    if (!account) throw damaged(this.path, "its mnemonic is not Algorand's 25 words");
    if (account.addr.toString() !== this.address) throw damaged(this.path, "its mnemonic is for another address");
    return account.sk;
  }

  /** Checks the mnemonic against the address. The store remembers a pair that held, as algosdk is slow to load. */
  async check(store: FactStore): Promise<void> {
    const pair = store.sealer.hash("check", `${this.address} ${this.#mnemonic}`);
    if (readMeta(store.database, CHECKED) === pair) return;
    await this.signingKey();
    writeMeta(store.database, CHECKED, pair);
  }
}

/** Undefined only if nothing is at that path. */
export function readIdentity(path: string): Identity | undefined {
  const bytes = onFile("read", path, () => lstatSync(path, { throwIfNoEntry: false }) && readFileSync(path));
  if (!bytes) return undefined;
  // All that counts is ASCII, so dropping zero bytes and marks reads UTF-16 too.
  const text = bytes.toString("latin1").replaceAll("\0", "");
  const file = parseObject(text.replace(/^[\xef\xbb\xbf\xfe\xff]+/, ""));
  if (!file) throw damaged(path, "it is not a JSON object");
  const member = (name: string, form: RegExp): string => {
    const value = file[name];
    if (typeof value === "string" && form.test(value.trim())) return value.trim();
    throw damaged(path, `its ${name} is missing or malformed`);
  };
  const key = (name: string): Buffer => Buffer.from(member(name, /^[\w+/-]{43}=?$/), "base64");
  const address = member("address", /^[A-Z2-7]{58}$/);
  const mnemonic = member("mnemonic", /^[a-z]+(\s+[a-z]+){24}$/i);
  const envelopes = new Envelopes(key("privateKey"));
  if (!envelopes.publicKey.equals(key("publicKey"))) throw damaged(path, "its publicKey and privateKey are no pair");
  return new Identity(path, address, mnemonic.toLowerCase().replace(/\s+/g, " "), envelopes);
}

/** Never replaces a file: of processes that start together, all get the first one's identity. */
export async function createIdentity(path: string): Promise<Identity> {
  const { generateAccount, secretKeyToMnemonic } = await import("algosdk");
  const { addr, sk } = generateAccount();
  const privateKey = randomBytes(32);
  const file = {
    address: addr.toString(),
    mnemonic: secretKeyToMnemonic(sk),
    publicKey: new Envelopes(privateKey).publicKey.toString("base64"),
    privateKey: privateKey.toString("base64"),
  };
  try {
    makePrivateFolder(dirname(path));
    createWhole(path, JSON.stringify(file, null, 2));
  } catch (error) {
    if (systemCode(error) !== "EEXIST") throw fileError("write", path, error);
  }
  const identity = readIdentity(path);
  if (!identity) throw fileError("write", path, undefined);
  return identity;
}

function createWhole(path: string, text: string): void {
  const staged = `${path}.${randomHex(4)}.tmp`;
  try {
    createSynced(staged, text);
    linkSync(staged, path);
  } catch (error) {
    if (systemCode(error) !== "EPERM" && systemCode(error) !== "ENOTSUP") throw error;
    // A file system without hard links.
    createSynced(path, text);
  } finally {
    rmSync(staged, { force: true });
  }
  flushFolder(dirname(path));
}

function damaged(path: string, how: string): ColonyMemoryError {
  const advice = "It was left as it is. Restore it from a backup: nothing else can read its facts on the chain.";
  return new ColonyMemoryError(
    "INTEGRITY_FAILED",
    `The identity ${JSON.stringify(path)} is damaged: ${how}. ${advice}`,
  );
}

import { createPrivateKey, sign } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import algosdk from "algosdk";
import { createIdentity } from "../../src/facts/algorand/identity.ts";
import { temporaryFolder } from "./agent.js";
import { AlgorandServer, LOCALNET_TOKEN } from "./algorand-server.js";
import { keeper } from "./facts.js";

const PKCS8_ED25519 = Buffer.from("302e020100300506032b657004220420", "hex");

/** A real LocalNet's URLs, if the test's own variables name one. */
function localNetUrls() {
  const { LOCALNET_ALGOD_URL: algod, LOCALNET_INDEXER_URL: indexer, LOCALNET_KMD_URL: kmd } = process.env;
  if (algod && indexer && kmd) return { algod, indexer, kmd };
  if (algod || indexer || kmd)
    throw new Error("Set all of LOCALNET_ALGOD_URL, LOCALNET_INDEXER_URL and LOCALNET_KMD_URL.");
  return undefined;
}

export const optionsFor = ({ algod, indexer, kmd }) => ({ algodUrl: algod, indexerUrl: indexer, kmdUrl: kmd });
export const variablesFor = ({ algod, indexer, kmd }) => ({ ALGOD_URL: algod, INDEXER_URL: indexer, KMD_URL: kmd });

/** The URLs of a chain that has been stopped. */
export async function deadUrls() {
  const server = await AlgorandServer.start();
  await server.stop();
  return server.urls;
}

/** A new wallet on the loopback chain, whose `server` a test can bend. */
export async function standIn(t, settings, options) {
  const server = await AlgorandServer.start(settings);
  t.after(() => server.stop());
  return { server, ...(await walletOn(server.urls, options)) };
}

/** A new wallet on a real LocalNet if one is named, and else on the loopback chain. */
export function anyChain(t) {
  const urls = localNetUrls();
  return urls ? walletOn(urls) : standIn(t, { lagMs: 30 });
}

/** `machine()` is one more machine with the same identity, and `fledge` is the other side. */
async function walletOn(urls, options) {
  const root = temporaryFolder();
  const identity = await createIdentity(join(root, ".fledge/memory-identity.json"));
  const machine = (more) => keeper({ ...optionsFor(urls), chainIdentity: identity.path, ...options, ...more });
  return {
    urls,
    root,
    identity,
    address: identity.address,
    machine,
    me: machine(),
    fledge: new Fledge(urls, identity),
  };
}

/** Writes and reads the chain in fledge's formats, through algosdk's own clients. */
export class Fledge {
  constructor(urls, identity) {
    const client = (Client, url) => new Client(LOCALNET_TOKEN, url, new URL(url).port);
    this.algod = client(algosdk.Algodv2, urls.algod);
    this.indexer = client(algosdk.Indexer, urls.indexer);
    this.kmd = client(algosdk.Kmd, urls.kmd);
    this.address = identity.address;
    this.envelopes = identity.envelopes;
    const { sk } = algosdk.mnemonicToSecretKey(JSON.parse(readFileSync(identity.path, "utf8")).mnemonic);
    // Far faster than algosdk's signing, which counts for thousands of notes.
    this.key = createPrivateKey({ key: Buffer.concat([PKCS8_ED25519, sk.slice(0, 32)]), format: "der", type: "pkcs8" });
  }

  /** A payment to the wallet from the richest of KMD's accounts. */
  async fund(amount = 10_000_000, note = undefined) {
    const { id } = (await this.kmd.listWallets()).wallets.find(({ name }) => name === "unencrypted-default-wallet");
    const handle = (await this.kmd.initWalletHandle(id, "")).wallet_handle_token;
    const { addresses } = await this.kmd.listKeys(handle);
    const accounts = await Promise.all(addresses.map((address) => this.algod.accountInformation(address).do()));
    const { address: sender } = accounts.reduce((a, b) => (a.amount > b.amount ? a : b));
    const common = await this.#common(note);
    const payment = algosdk.makePaymentTxnWithSuggestedParamsFromObject({
      ...common,
      sender,
      receiver: this.address,
      amount,
    });
    await this.#confirm([await this.kmd.signTransaction(handle, "", payment)]);
    await this.kmd.releaseWalletHandle(handle);
  }

  permanentNote(key, plain, more) {
    const created = new Date().toISOString();
    return { key, value: this.envelopes.seal(plain), type: "permanent-memory", user: this.address, created, ...more };
  }

  tombstoneNote(key) {
    return { key, type: "permanent-memory-tombstone", user: this.address, created: new Date().toISOString() };
  }

  /** One group of payments to itself. */
  async pay(...notes) {
    const common = { ...(await this.#common()), receiver: this.address, amount: 0 };
    return this.send(
      notes.map((note) => algosdk.makePaymentTxnWithSuggestedParamsFromObject({ ...common, note: bytesOf(note) })),
    );
  }

  /** Returns the asset's id. */
  async create(key, plain) {
    const asset = { assetName: `mem:${key}`, unitName: "MEM", total: 1, decimals: 0, defaultFrozen: false };
    const fields = { ...(await this.#common(this.#mutableNote(key, plain))), ...this.#roles, ...asset };
    return String((await this.send([algosdk.makeAssetCreateTxnWithSuggestedParamsFromObject(fields)])).assetIndex);
  }

  /** One group, with an update for each value. */
  async update(assetId, key, ...plains) {
    const fields = { ...(await this.#common()), ...this.#roles, assetIndex: BigInt(assetId) };
    const notes = plains.map((plain) => bytesOf(this.#mutableNote(key, plain)));
    await this.send(notes.map((note) => algosdk.makeAssetConfigTxnWithSuggestedParamsFromObject({ ...fields, note })));
  }

  async destroy(assetId) {
    const fields = { ...(await this.#common()), assetIndex: BigInt(assetId) };
    await this.send([algosdk.makeAssetDestroyTxnWithSuggestedParamsFromObject(fields)]);
  }

  send(group) {
    if (group.length > 1) algosdk.assignGroupID(group);
    return this.#confirm(
      group.map((one) => one.attachSignature(this.address, sign(null, one.bytesToSign(), this.key))),
    );
  }

  async assets() {
    return (await this.algod.accountInformation(this.address).do()).createdAssets ?? [];
  }

  async balance() {
    return Number((await this.algod.accountInformation(this.address).do()).amount);
  }

  /** The notes of the wallet's own transactions, oldest first, once the indexer has them. */
  async notes() {
    const { lastRound } = await this.algod.status().do();
    for (;;) {
      const { currentRound, transactions } = await this.indexer.lookupAccountTransactions(this.address).do();
      const own = transactions.filter(({ sender, note }) => sender === this.address && note).reverse();
      if (currentRound >= lastRound)
        return own.map(({ note, confirmedRound: round, id }) => ({ ...JSON.parse(Buffer.from(note)), round, id }));
      await new Promise((resolve) => setTimeout(resolve, 20));
    }
  }

  /** What fledge's reader makes of an envelope. Null where it fails. */
  read(envelope) {
    return asFledgeReads(this.envelopes.open(envelope));
  }

  get #roles() {
    return Object.fromEntries(["manager", "reserve", "freeze", "clawback"].map((role) => [role, this.address]));
  }

  #mutableNote(key, plain) {
    const properties = {
      type: "memory",
      key,
      value: this.envelopes.seal(plain),
      user: this.address,
      updated: new Date().toISOString(),
    };
    return { standard: "arc69", description: `mem:${key}`, properties };
  }

  async #common(note) {
    return {
      sender: this.address,
      suggestedParams: await this.algod.getTransactionParams().do(),
      note: note && bytesOf(note),
    };
  }

  async #confirm(signed) {
    const { txid } = await this.algod.sendRawTransaction(signed).do();
    return { txid, ...(await algosdk.waitForConfirmation(this.algod, txid, 10)) };
  }
}

const bytesOf = (note) => new TextEncoder().encode(typeof note === "string" ? note : JSON.stringify(note));

export function asFledgeReads(plain) {
  const text = plain.replace(/^\ufeff/, "");
  try {
    const message = text.startsWith("{") ? JSON.parse(text) : {};
    if (message.type === "key-publish") return null;
    return typeof message.text === "string" ? message.text : text;
  } catch {
    return text;
  }
}

import { createHash, createPublicKey, randomBytes, verify } from "node:crypto";
import { createRequire } from "node:module";
import algosdk from "algosdk";

// algosdk's own msgpack library, since algosdk does not decode transactions that stand back to back.
const msgpack = createRequire(createRequire(import.meta.url).resolve("algosdk"))("algorand-msgpack");

const DEPOSIT = 100_000;
const ROLES = { m: "manager", r: "reserve", f: "freeze", c: "clawback" };
const FIELDS = ["type", "snd", "fee", "fv", "lv", "gen", "gh", "note", "grp", "rcv", "amt", "caid", "apar"];

export const encode = (value) => Buffer.from(msgpack.encode(value, { sortKeys: true }));
const hash = (...parts) => createHash("sha512-256").update(Buffer.concat(parts.map((part) => Buffer.from(part))));
const addressOf = (key) => algosdk.encodeAddress(key ?? new Uint8Array(32));
const isEmpty = (value) => !value || value.length === 0 || (value.constructor === Object && !Object.keys(value).length);

function base32(bytes) {
  const bits = [...bytes].map((byte) => byte.toString(2).padStart(8, "0")).join("");
  return bits.replace(/.{1,5}/g, (five) => "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"[Number.parseInt(five.padEnd(5, "0"), 2)]);
}

export class Refusal extends Error {}

function demand(condition, reason) {
  if (!condition) throw new Refusal(reason);
}

/** Algorand's rules for payments and asset configurations. */
export class Ledger {
  round = 1;
  /** In order: `{id, signed, txn, sender, round, offset, assetId}`. */
  confirmed = [];
  /** Groups that wait for a block. */
  pool = [];
  byId = new Map();
  state = { balances: new Map(), assets: new Map(), count: 1000 };

  constructor(genesisId) {
    this.genesisId = genesisId;
    this.genesisHash = randomBytes(32);
  }

  balance(address, state = this.state) {
    return state.balances.get(address) ?? 0;
  }

  assetsOf(address, state = this.state) {
    return [...state.assets]
      .filter(([, { creator }]) => creator === address)
      .map(([index, params]) => ({ index, params }));
  }

  minBalance(address, state = this.state) {
    return DEPOSIT * (1 + this.assetsOf(address, state).length);
  }

  /** Puts a group in the pool and returns its first id, or throws a `Refusal`. */
  accept(bytes, feePerByte = 0) {
    let decoded;
    try {
      decoded = [...msgpack.decodeMulti(bytes)];
    } catch {
      throw new Refusal("msgpack decode error");
    }
    demand(decoded.length >= 1 && decoded.length <= 16, `group size ${decoded.length} exceeds maximum 16`);
    demand(Buffer.concat(decoded.map(encode)).equals(bytes), "not canonical msgpack");
    const group = decoded.map((signed) => this.#checked(signed));
    demand(new Set(group.map(({ id }) => id)).size === group.length, "transaction already in ledger");
    const txlist = group.map(({ txn: { grp: _, ...txn } }) => hash("TX", encode(txn)).digest());
    const groupId = hash("TG", encode({ txlist })).digest();
    for (const { txn } of group) demand(txn.grp ? groupId.equals(txn.grp) : group.length === 1, "incomplete group");
    demand(group.reduce((fees, { txn }) => fees + (txn.fee ?? 0), 0) >= 1000 * group.length, "fee too small");
    for (const { signed, txn } of group) {
      const least = feePerByte * encode(signed).length;
      demand(txn.fee >= least, `fee ${txn.fee} below threshold ${least}`);
    }
    const trial = { ...this.state, balances: new Map(this.state.balances), assets: new Map(this.state.assets) };
    for (const entry of [...this.pool.flat(), ...group]) this.#apply(entry, trial);
    this.pool.push(group);
    for (const entry of group) this.byId.set(entry.id, entry);
    return group[0].id;
  }

  makeBlock() {
    this.round++;
    for (const [offset, entry] of this.pool.splice(0).flat().entries()) {
      this.confirmed.push(Object.assign(entry, { assetId: this.#apply(entry, this.state), round: this.round, offset }));
    }
  }

  #checked(signed) {
    const { txn, sig } = signed;
    demand(txn?.snd && sig, "signedtxn has no sig");
    for (const [name, value] of Object.entries(txn))
      demand(FIELDS.includes(name) && !isEmpty(value), `bad field ${name}`);
    const bytes = Buffer.concat([Buffer.from("TX"), encode(txn)]);
    const jwk = { kty: "OKP", crv: "Ed25519", x: Buffer.from(txn.snd).toString("base64url") };
    demand(verify(null, bytes, createPublicKey({ key: jwk, format: "jwk" }), sig), "signature validation failed");
    const id = base32(hash(bytes).digest());
    const { fv = 0, lv = 0, note = [], apar: { an = "", un = "", au = "" } = {} } = txn;
    demand(
      txn.gh && this.genesisHash.equals(txn.gh) && (txn.gen ?? this.genesisId) === this.genesisId,
      "wrong genesis",
    );
    demand(lv - fv <= 1000, "transaction window size excessive");
    demand(fv <= this.round + 1 && this.round + 1 <= lv, "txn dead");
    demand(!this.byId.has(id), `transaction already in ledger: ${id}`);
    demand(note.length <= 1024, "transaction note too big");
    demand(
      Buffer.byteLength(an) <= 32 && Buffer.byteLength(un) <= 8 && Buffer.byteLength(au) <= 96,
      "asset name too big",
    );
    demand(txn.type === "pay" || txn.type === "acfg", "unknown tx type");
    return {
      id,
      signed,
      txn,
      sender: addressOf(txn.snd),
      receiver: txn.type === "pay" ? addressOf(txn.rcv) : undefined,
    };
  }

  /** Returns the id of the asset that it touched. */
  #apply({ txn, sender, receiver }, state) {
    const { fee = 0, amt = 0 } = txn;
    demand(this.balance(sender, state) >= fee + amt, "overspend");
    state.balances.set(sender, this.balance(sender, state) - fee - amt);
    if (receiver) state.balances.set(receiver, this.balance(receiver, state) + amt);
    state.count++;
    const assetId = txn.type === "acfg" ? configure(txn, sender, state) : undefined;
    for (const address of [sender, receiver ?? sender]) {
      const [balance, least] = [this.balance(address, state), this.minBalance(address, state)];
      demand(balance >= least || (balance === 0 && least === DEPOSIT), `balance ${balance} below min ${least}`);
    }
    return assetId;
  }
}

function configure({ caid, apar }, sender, state) {
  const old = state.assets.get(caid);
  // A role that was once left out stays empty.
  const roles = Object.entries(ROLES).map(([field, role]) => {
    return [role, apar?.[field] && (!old || old[role]) ? addressOf(apar[field]) : undefined];
  });
  if (!caid) {
    const { an: name, un, t: total = 0, dc: decimals = 0, df = false, au: url } = apar ?? {};
    const params = { creator: sender, name, "unit-name": un, total, decimals, "default-frozen": df, url };
    state.assets.set(state.count, { ...params, ...Object.fromEntries(roles) });
    return state.count;
  }
  demand(old, `asset ${caid} does not exist or has been deleted`);
  demand(old.manager === sender, "this transaction should be issued by the manager");
  if (apar) state.assets.set(caid, { ...old, ...Object.fromEntries(roles) });
  else state.assets.delete(caid);
  return caid;
}

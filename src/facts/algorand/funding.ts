import * as z from "zod/mini";
import { randomHex } from "../../crypto/hash.js";
import { hasCode } from "../../errors.js";
import { refusalOf } from "./algod.js";
import type { Chain } from "./chain.js";
import { chainRefusal, endpointOf, Service } from "./service.js";
import { algos, buildGroup } from "./transactions.js";

const WALLET = "unencrypted-default-wallet";
const TOP_UP = 10_000_000;

const WALLETS = z.object({ wallets: z.nullish(z.array(z.object({ id: z.string(), name: z.string() }))) });
const HANDLE = z.object({ wallet_handle_token: z.string() });
const KEYS = z.object({ addresses: z.nullish(z.array(z.string().check(z.regex(/^[A-Z2-7]{58}$/)))) });
const SIGNED = z.object({ signed_transaction: z.base64() });

/** Sees to it that the wallet can pay `fees`, and lock up `deposits` more (or less). */
export async function ensureFunds(chain: Chain, fees: number, deposits: number): Promise<void> {
  const { account, identity } = chain;
  const lacking = Math.max(fees + deposits - account.spendable, fees - account.balance);
  if (lacking <= 0) return;
  const problem = `The wallet ${identity.address} needs ${algos(lacking)} (${lacking} microAlgo) more.`;
  if (!chain.isLocal) throw chainRefusal(`${problem} Send it at least that, and try again. Nothing was paid.`);
  const { chain: options, network } = chain.settings;
  const kmd = new Service(endpointOf("kmd", options), network);
  try {
    await topUp(chain, kmd, lacking);
  } catch (error) {
    if (!hasCode(error, "CHAIN_UNAVAILABLE")) throw error;
    throw error.retold(`${problem} Funding it from KMD failed. ${error.message}`);
  } finally {
    await kmd.close();
  }
}

async function topUp(chain: Chain, kmd: Service, lacking: number): Promise<void> {
  const { algod, network, identity } = chain;
  const wallet = (await kmd.get("/v1/wallets", WALLETS)).wallets?.find(({ name }) => name === WALLET);
  if (!wallet) throw chainRefusal(`It has no ${WALLET}.`);
  const handle = await kmd.post("/v1/wallet/init", { wallet_id: wallet.id, wallet_password: "" }, HANDLE);
  try {
    const addresses = (await kmd.post("/v1/key/list", handle, KEYS)).addresses ?? [];
    const funders = await Promise.all(
      addresses.map(async (address) => ({ address, spare: (await algod.account(address)).spendable - network.minFee })),
    );
    const [richest] = funders.sort((a, b) => b.spare - a.spare);
    if (!richest || richest.spare < lacking) throw chainRefusal("None of its accounts has that much.");
    const amount = Math.min(Math.max(TOP_UP, lacking), richest.spare);
    // The note keeps two top-ups in one round from being the same transaction.
    const order = { type: "pay", to: identity.address, amount, note: randomHex(8) } as const;
    for (const payment of await buildGroup([order], richest.address, network)) {
      const transaction = Buffer.from(payment.toByte()).toString("base64");
      const signed = await kmd.post("/v1/transaction/sign", { ...handle, wallet_password: "", transaction }, SIGNED);
      const fate = await algod.submit(Buffer.from(signed.signed_transaction, "base64"), payment.txID(), network.round);
      if (fate.state === "refused") throw refusalOf(fate);
      if (fate.state !== "confirmed") throw algod.unavailable("the payment is not confirmed yet");
      chain.mirror.noteOwnRound(fate.round);
    }
  } finally {
    // A handle that is not released expires by itself.
    await kmd.post("/v1/wallet/release", handle, z.unknown()).catch(() => undefined);
  }
}

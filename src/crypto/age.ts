import { Decrypter, Encrypter, generateX25519Identity, identityToRecipient } from "age-encryption";
import { ColonyMemoryError, isOutOfMemory } from "../errors.js";
import { release } from "../release.js";

const HEAD_BYTES = 4096;

export const generateSecret: () => Promise<string> = generateX25519Identity;

/** Age files for one secret. The library's own errors may quote a key, so none is passed on. */
export class Cipher {
  /** The first secret is ours; any others only decrypt. */
  static async open(secrets: string[], further: string[] = []): Promise<Cipher> {
    const decrypter = new Decrypter();
    let recipient: string;
    try {
      if (!secrets.every((secret) => secret.startsWith("AGE-SECRET-KEY-1"))) throw new Error("Not an X25519 key.");
      for (const secret of secrets) decrypter.addIdentity(secret);
      recipient = await identityToRecipient(secrets[0] ?? "");
    } catch {
      throw new ColonyMemoryError(
        "INVALID_CONFIG",
        "The secret is not a whole X25519 age identity. Was it mistyped or cut short?",
      );
    }
    encrypterFor(further);
    return new Cipher(recipient, [...new Set([recipient, ...further])], decrypter);
  }

  private constructor(
    /** The public side of our secret. */
    readonly recipient: string,
    /** Ours first, then the further ones. */
    readonly recipients: string[],
    private readonly decrypter: Decrypter,
  ) {}

  async encrypt(bytes: Uint8Array, recipients = this.recipients): Promise<Buffer> {
    return drain(await encrypterFor(recipients).encrypt(streamOf(bytes)));
  }

  /** Null if the file is for another secret, or damaged. */
  decrypt(file: Uint8Array): Promise<Buffer | null> {
    return this.decrypter
      .decrypt(streamOf(file))
      .then(drain)
      .catch((error: unknown) => (isOutOfMemory(error) ? Promise.reject(error) : null));
  }
}

function encrypterFor(recipients: string[]): Encrypter {
  const encrypter = new Encrypter();
  for (const [index, recipient] of recipients.entries()) {
    try {
      if (!/^age1[a-z0-9]{58}$/.test(recipient)) throw new Error("Not an X25519 key.");
      encrypter.addRecipient(recipient);
    } catch {
      const problem = `Recipient ${index + 1} (COLONY_MEMORY_RECIPIENTS or --recipient) is not a public X25519 age key, age1….`;
      throw new ColonyMemoryError("INVALID_CONFIG", problem);
    }
  }
  return encrypter;
}

/** Given bytes instead, the library collects its result through `Response`, which loads all of Node's fetch. */
function streamOf(bytes: Uint8Array): ReadableStream<Uint8Array> {
  return new ReadableStream({
    start(controller) {
      // The library copies all of the chunk in which the header ends.
      controller.enqueue(bytes.subarray(0, HEAD_BYTES));
      if (bytes.length > HEAD_BYTES) controller.enqueue(bytes.subarray(HEAD_BYTES));
      controller.close();
    },
  });
}

async function drain(stream: ReadableStream<Uint8Array>): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  for await (const chunk of stream) chunks.push(chunk);
  const bytes = Buffer.concat(chunks);
  for (const chunk of chunks) release(chunk);
  return bytes;
}

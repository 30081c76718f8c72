import { promisify } from "node:util";
import { gunzip, gunzipSync } from "node:zlib";
import type { Cipher } from "../../crypto/age.js";
import { sha256Hex } from "../../crypto/hash.js";
import { ColonyMemoryError, isOutOfMemory, systemCode } from "../../errors.js";
import { MB } from "../../limits.js";
import { release } from "../../release.js";
import { parseObject } from "../json.js";
import { damaged, FORMAT_2, MAX_INFLATED_FILE_BYTES, tooNew } from "./framing.js";

const PLAIN = "gzip";
export const ENCRYPTED = "gzip+age";
/** Such a file is usually one of several, which Node's threads inflate side by side. */
const THREADED_FROM_BYTES = 300_000;

export interface Encryption {
  cipher: Cipher;
  recipients: string[];
}

/** The text of a vault file that holds one gzip stream. */
export async function seal(compressed: Buffer, encryption: Encryption | undefined): Promise<string> {
  const bytes = encryption ? await encryption.cipher.encrypt(compressed, encryption.recipients) : compressed;
  const data = bytes.toString("base64");
  if (encryption) release(bytes);
  return `{"format":"${FORMAT_2}","codec":"${encryption ? ENCRYPTED : PLAIN}","sha256":"${sha256Hex(data)}","data":"${data}"}`;
}

/** The inflated bytes of a vault file. `checked`: it has matched the hash that its root gives. */
export async function unseal(
  content: string,
  what: string,
  cipher: Cipher | undefined,
  { checked = false } = {},
): Promise<{ bytes: Buffer; encrypted: boolean }> {
  const { format, codec, sha256, data } = parseObject(content) ?? {};
  if (typeof format === "string" && /^colony-memory\/([3-9]|[1-9]\d+)$/.test(format)) throw tooNew(what, format);
  if (format !== FORMAT_2 || typeof codec !== "string" || typeof data !== "string") {
    throw damaged(what, "it is not a format 2 file");
  }
  // Checked before decrypting, which tells damage from another secret.
  if (!checked && sha256 !== sha256Hex(data)) throw damaged(what, "it does not match its checksum");
  if (codec !== PLAIN && codec !== ENCRYPTED) throw tooNew(what, codec);
  const stored = Buffer.from(data, "base64");
  const compressed = codec === ENCRYPTED ? await decrypt(stored, what, cipher) : stored;
  const bytes = await inflate(compressed, what);
  release(stored);
  release(compressed);
  return { bytes, encrypted: codec === ENCRYPTED };
}

export function missingSecret(what: string): ColonyMemoryError {
  const advice = "Set COLONY_MEMORY_SECRET or COLONY_MEMORY_SECRET_FILE.";
  return new ColonyMemoryError("MISSING_SECRET", `${what} is encrypted, and no secret is set. ${advice}`);
}

async function decrypt(file: Buffer, what: string, cipher: Cipher | undefined): Promise<Buffer> {
  if (!cipher) throw missingSecret(what);
  const bytes = await cipher.decrypt(file);
  if (bytes) return bytes;
  const advice = "Set the secret that wrote it, or that of one of its recipients.";
  throw new ColonyMemoryError("DECRYPTION_FAILED", `${what} is encrypted for another secret. ${advice}`);
}

async function inflate(compressed: Buffer, what: string): Promise<Buffer> {
  const decompress = compressed.length > THREADED_FROM_BYTES ? promisify(gunzip) : gunzipSync;
  try {
    // gzip ends with the inflated size. It is only a hint, which spares zlib a final copy.
    const chunkSize = Math.min(compressed.readUInt32LE(compressed.length - 4), MAX_INFLATED_FILE_BYTES) + 4096;
    return await decompress(compressed, { maxOutputLength: MAX_INFLATED_FILE_BYTES, chunkSize });
  } catch (error) {
    if (isOutOfMemory(error)) throw error;
    const tooLarge = systemCode(error) === "ERR_BUFFER_TOO_LARGE";
    throw damaged(what, tooLarge ? `it inflates past ${MAX_INFLATED_FILE_BYTES / MB} MB` : "it does not inflate");
  }
}

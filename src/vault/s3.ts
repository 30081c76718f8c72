import aws4 from "aws4";
import type { NetworkSettings } from "../config/settings.js";
import { invalidSetting } from "../config/variables.js";
import { S3_OPTIONS, type S3Target, vaultName } from "../config/vault-target.js";
import { sha256Hex } from "../crypto/hash.js";
import type { ColonyMemoryError } from "../errors.js";
import { isObject } from "../format/json.js";
import { parseV2Name } from "../format/v2/names.js";
import { HttpClient, type HttpRequest, type HttpResponse, strongTag } from "../net/http.js";
import { type Condition, type ListedFile, type StoredFile, type Usage, unmeteredUsage, type Vault } from "./port.js";
import { isAbsent, isPassing, refusal, xmlElement } from "./s3-reply.js";

/** R2 takes one write a second to a key. */
const WRITE_TURN_MS = 1000;

export class S3Vault implements Vault {
  readonly id: string;
  readonly location: string;
  readonly metered = false;
  readonly #bucket: URL;
  readonly #http: HttpClient;
  readonly #credentials: aws4.Credentials;
  /** B2 answers 501 to a conditional write. Its tags are then withheld, which tells callers not to count on one. */
  #knowsConditions = true;

  constructor(
    private readonly target: S3Target,
    network: NetworkSettings,
  ) {
    const { accessKeyId, secretAccessKey, sessionToken, endpoint, prefix, names } = target;
    if (!accessKeyId || !secretAccessKey) {
      const others =
        names === S3_OPTIONS.own ? "Beside our own S3 settings, AWS_* variables" : "Profiles and instance roles";
      throw invalidSetting(
        accessKeyId ? names.secretKey : names.keyId,
        `must be set for an S3 vault. ${others} are not read`,
      );
    }
    this.#bucket = bucketUrl(target);
    this.#http = new HttpClient(this.#bucket, network);
    this.#credentials = { accessKeyId, secretAccessKey, sessionToken };
    this.id = `s3:${this.#bucket.href}${prefix}`;
    this.location = `${vaultName(target)}${endpoint ? ` at ${endpoint.origin}` : ""}`;
  }

  async get(name: string): Promise<StoredFile | null> {
    const response = await this.#send({ method: "GET", path: this.#path(name) });
    if (isAbsent(response)) return null;
    const etag = this.#tagOf(response);
    return { etag: this.#knowsConditions ? etag : null, content: response.body.toString() };
  }

  async put(name: string, content: string, condition?: Condition, onTag?: (etag: string) => void): Promise<boolean> {
    // MinIO takes If-Match on an absent key for a plain write. Whether the tag matches is left to the server.
    if (condition && "ifMatch" in condition && this.target.endpoint && (await this.#currentTag(name)) === null)
      return false;
    const response = await this.#send({
      method: "PUT",
      path: this.#path(name),
      headers: {
        "content-type": "application/json",
        ...(condition && ("ifMatch" in condition ? { "if-match": condition.ifMatch } : { "if-none-match": "*" })),
      },
      body: content,
    });
    if (condition && response.status === 501) {
      this.#knowsConditions = false;
      return this.#checkThenPut(name, content, condition);
    }
    if (condition && (response.status === 412 || isAbsent(response))) return false;
    const etag = this.#tagOf(response);
    if (this.#knowsConditions) onTag?.(etag);
    return true;
  }

  async remove(name: string): Promise<void> {
    const response = await this.#send({ method: "DELETE", path: this.#path(name) });
    const done = response.status === 204 || (response.status === 200 && response.body.length === 0);
    if (!done && !isAbsent(response)) throw this.#refusal(response);
  }

  async list(prefix: string): Promise<ListedFile[]> {
    const files = new Map<string, ListedFile>();
    const tokens = new Set<string>();
    // The delimiter leaves out other vaults, under longer prefixes.
    const first = `${this.#bucket.pathname}?list-type=2&delimiter=%2F&prefix=${escaped(this.target.prefix + prefix)}`;
    for (let path = first; ; ) {
      const response = await this.#send({ method: "GET", path });
      const page = response.status === 200 ? xmlElement(response, "ListBucketResult") : undefined;
      if (!page) throw this.#refusal(response);
      for (const file of [page.Contents ?? []].flat().map((item) => this.#listedFile(item))) {
        // A console makes an object of the folder itself.
        if (file.name !== "") files.set(file.name, file);
      }
      if (page.IsTruncated === "false") return [...files.values()];
      const token = page.NextContinuationToken;
      if (typeof token !== "string" || token === "" || tokens.has(token)) {
        throw this.#http.unavailable("it announced more files than it would list");
      }
      tokens.add(token);
      path = `${first}&continuation-token=${escaped(token)}`;
    }
  }

  async usage(): Promise<Usage> {
    return unmeteredUsage(await this.list(""));
  }

  close(): Promise<void> {
    return this.#http.close();
  }

  /** Not atomic. Format 1 can bear that, but a root of format 2 that is replaced by mistake loses snapshots. */
  async #checkThenPut(name: string, content: string, condition: Condition): Promise<boolean> {
    const expected = "ifMatch" in condition ? condition.ifMatch : null;
    if (expected !== null && parseV2Name(name)) return false;
    return (await this.#currentTag(name)) === expected && this.put(name, content);
  }

  /** Null if absent. One byte rather than HEAD, whose 404 has no body to tell a missing key from a missing bucket. */
  async #currentTag(name: string): Promise<string | null | undefined> {
    const response = await this.#send({ method: "GET", path: this.#path(name), headers: { range: "bytes=0-0" } });
    if (isAbsent(response)) return null;
    // An empty file has no first byte.
    if ([200, 206, 416].includes(response.status)) return strongTag(response);
    throw this.#refusal(response);
  }

  #send({ method, path, headers, body }: HttpRequest): Promise<HttpResponse> {
    // With the body's hash signed, the server refuses an upload that was damaged on the way.
    const hashed = { ...headers, "x-amz-content-sha256": sha256Hex(body ?? "") };
    const request = {
      service: "s3",
      region: this.target.region,
      host: this.#bucket.host,
      method,
      path,
      headers: hashed,
    };
    const signed = aws4.sign(request, this.#credentials).headers as Record<string, string>;
    const turnMs = method === "GET" ? undefined : WRITE_TURN_MS;
    return this.#http.send({ method, path, body, headers: signed, retryOn: isPassing, turnMs });
  }

  #path(name: string): string {
    return this.#bucket.pathname + (this.target.prefix + name).split("/").map(escaped).join("/");
  }

  /** Throws unless the request succeeded. A captive portal answers 200 too, but S3 always gives a tag. */
  #tagOf(response: HttpResponse): string {
    const etag = strongTag(response);
    if (response.status !== 200 || !etag) throw this.#refusal(response);
    return etag;
  }

  #listedFile(item: unknown): ListedFile {
    const { Key: key, Size: size, LastModified: time } = isObject(item) ? item : {};
    if (typeof key !== "string" || !key.startsWith(this.target.prefix) || !/^\d+$/.test(String(size))) {
      throw this.#http.unavailable("its listing is malformed");
    }
    return { name: key.slice(this.target.prefix.length), size: Number(size), modifiedAt: Date.parse(String(time)) };
  }

  #refusal(response: HttpResponse): ColonyMemoryError {
    return refusal(response, this.location, this.#http, this.target.names);
  }
}

/** Ends in a slash. AWS wants the bucket in the host name, unless its certificate could not cover that. */
export function bucketUrl({ bucket, region, endpoint }: S3Target): URL {
  if (endpoint) return new URL(`${endpoint.origin}${endpoint.pathname.replace(/\/+$/, "")}/${bucket}/`);
  const host = `s3.${region}.amazonaws.com${region.startsWith("cn-") ? ".cn" : ""}`;
  return new URL(/^[a-z0-9-]+$/.test(bucket) ? `https://${bucket}.${host}/` : `https://${host}/${bucket}/`);
}

/** RFC 3986, as signatures want it. */
function escaped(text: string): string {
  return encodeURIComponent(text).replace(/[!'()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`);
}

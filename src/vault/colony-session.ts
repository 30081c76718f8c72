import { join } from "node:path";
import type { NetworkSettings } from "../config/settings.js";
import { shortHash } from "../crypto/hash.js";
import { bestEffort, type ColonyMemoryError } from "../errors.js";
import { type JsonObject, parseObject } from "../format/json.js";
import { objectIn, writePrivateFile } from "../local/private-file.js";
import { HttpClient, type HttpRequest, type HttpResponse } from "../net/http.js";
import { VERSION } from "../version.js";
import { colonyRefusal } from "./colony-refusal.js";

export interface ColonyAccount {
  base: URL;
  apiKey: string;
  network: NetworkSettings;
  cacheDir: string;
}

/** A token is good for 24 hours. */
const TOKEN_LIFE_MS = 23 * 3600 * 1000;
const HEADERS = { accept: "application/json", "user-agent": `colony-memory/${VERSION}` };

/** Signed-in requests. Sign-ins are rationed and each action is a new process, so the token is kept on disk. */
export class ColonySession {
  /** Stands for the base URL and the key, and gives neither away. */
  readonly fingerprint: string;
  readonly http: HttpClient;
  readonly #tokenFile: string;
  readonly #secrets: string[];
  #token: Promise<string> | undefined;
  #renewed: Promise<string> | undefined;

  constructor(private readonly account: ColonyAccount) {
    this.fingerprint = shortHash(`${account.base.origin}${this.#route("")}\n${account.apiKey}`);
    this.http = new HttpClient(account.base, account.network);
    this.#tokenFile = join(account.cacheDir, "tokens", `${this.fingerprint}.json`);
    this.#secrets = [account.apiKey];
  }

  async send(request: HttpRequest): Promise<HttpResponse> {
    this.#token ??= this.#cachedTokenOrSignIn();
    const response = await this.#sendWith(await (this.#renewed ?? this.#token), request);
    if (response.status !== 401) return response;
    this.#renewed ??= this.#signIn();
    return this.#sendWith(await this.#renewed, request);
  }

  /** The JSON object of a successful answer. */
  read(response: HttpResponse): JsonObject {
    if (response.status < 200 || response.status > 299) throw this.refusal(response);
    const body = parseObject(response.body.toString());
    if (!body) throw this.malformed();
    return body;
  }

  refusal(response: HttpResponse): ColonyMemoryError {
    return colonyRefusal(this.http, response, this.#secrets);
  }

  malformed(): ColonyMemoryError {
    return this.http.unavailable("its answer is not what Colony's API sends, perhaps from a proxy");
  }

  #route(path: string): string {
    return this.account.base.pathname.replace(/\/+$/, "") + path;
  }

  #sendWith(token: string | null, request: HttpRequest): Promise<HttpResponse> {
    const headers: Record<string, string> = { ...HEADERS, ...request.headers };
    if (token) headers.authorization = `Bearer ${token}`;
    if (request.body !== undefined) headers["content-type"] = "application/json";
    return this.http.send({ ...request, path: this.#route(request.path), headers });
  }

  async #cachedTokenOrSignIn(): Promise<string> {
    const { token, expires_at: expiresAt } = objectIn(this.#tokenFile);
    if (!isToken(token) || !(Number(expiresAt) > Date.now())) return this.#signIn();
    this.#secrets.push(token);
    return token;
  }

  async #signIn(): Promise<string> {
    const response = await this.#sendWith(null, {
      method: "POST",
      path: "/auth/token",
      body: JSON.stringify({ api_key: this.account.apiKey }),
      retryOn: (status) => status >= 500,
    });
    const token = this.read(response).access_token;
    if (!isToken(token)) throw this.malformed();
    this.#secrets.push(token);
    const entry = JSON.stringify({ token, expires_at: Date.now() + TOKEN_LIFE_MS });
    bestEffort(() => writePrivateFile(this.#tokenFile, entry));
    return token;
  }
}

function isToken(value: unknown): value is string {
  return typeof value === "string" && /^[!-~]+$/.test(value);
}

import type * as z from "zod/mini";
import type { ChainOptions } from "../../config/options.js";
import type { NetworkSettings } from "../../config/settings.js";
import { invalidSetting, variableOf } from "../../config/variables.js";
import { serverUrl } from "../../config/vault-target.js";
import { ColonyMemoryError, quote } from "../../errors.js";
import { parseObject } from "../../format/json.js";
import { HttpClient, type HttpRequest, type HttpResponse, retryAfterSeconds } from "../../net/http.js";

/** The defaults are those of AlgoKit's LocalNet. */
const SERVICES = {
  algod: { url: "http://localhost:4001", header: "X-Algo-API-Token" },
  indexer: { url: "http://localhost:8980", header: "X-Indexer-API-Token" },
  kmd: { url: "http://localhost:4002", header: "X-KMD-API-Token" },
};
const LOCALNET_TOKEN = "a".repeat(64);

export interface Endpoint {
  name: keyof typeof SERVICES;
  url: URL;
  token: string;
}

export function endpointOf(name: Endpoint["name"], options: ChainOptions): Endpoint {
  const url = serverUrl(options[`${name}Url`] || SERVICES[name].url);
  if (!url) {
    const problem = `must be an http or https URL without credentials or a query, such as ${SERVICES[name].url}`;
    throw invalidSetting(`${name}Url`, problem);
  }
  const given = options[`${name}Token`];
  // An empty token means none, except to LocalNet, which always wants its own.
  const token = url.href === `${SERVICES[name].url}/` ? given || LOCALNET_TOKEN : (given ?? LOCALNET_TOKEN);
  if (!/^[ -~]*$/.test(token)) throw invalidSetting(`${name}Token`, "must be one line of ASCII");
  return { name, url, token };
}

/** The chain cannot do it, and will not until someone changes something. */
export function chainRefusal(message: string): ColonyMemoryError {
  return new ColonyMemoryError("CHAIN_UNAVAILABLE", message, { retryable: false });
}

/** One of Algorand's REST services. An answer that is not the expected one is an error, never an empty result. */
export class Service {
  readonly #http: HttpClient;
  readonly #setting: string;

  constructor(
    readonly endpoint: Endpoint,
    network: NetworkSettings,
  ) {
    this.#setting = variableOf(`${endpoint.name}Url`);
    this.#http = new HttpClient(endpoint.url, network, "CHAIN_UNAVAILABLE");
  }

  /** Returns a 200, or one of the statuses in `expected`. */
  async send(request: HttpRequest, ...expected: number[]): Promise<HttpResponse> {
    const { name, url, token } = this.endpoint;
    const path = url.pathname.replace(/\/+$/, "") + request.path;
    const headers = { ...request.headers, ...(token && { [SERVICES[name].header]: token }) };
    const response = await this.#http.send({ ...request, path, headers }).catch((error: unknown) => {
      throw error instanceof ColonyMemoryError ? error.retold(`${this.#setting}: ${error.message}`) : error;
    });
    const { status } = response;
    if (status === 200 || expected.includes(status)) return response;
    if (status === 401 || status === 403) {
      throw chainRefusal(`${url.origin} refused the token. Check ${variableOf(`${name}Token`)}; empty means none.`);
    }
    const cause = `it answered ${status} ${this.reasonOf(response)}`;
    if (status === 429 || status >= 500) throw this.unavailable(cause, retryAfterSeconds(response));
    throw chainRefusal(`${url.origin} is no working ${name}: ${cause}. Check ${this.#setting}.`);
  }

  async get<Shape extends z.ZodMiniType>(path: string, shape: Shape): Promise<z.output<Shape>> {
    const { body } = await this.send({ method: "GET", path });
    return this.checked(parseObject(body.toString()), shape);
  }

  /** Undefined if this server does not offer it. */
  async getIfOffered<Shape extends z.ZodMiniType>(path: string, shape: Shape): Promise<z.output<Shape> | undefined> {
    const { status, body } = await this.send({ method: "GET", path }, 400, 403, 404);
    return status === 200 ? this.checked(parseObject(body.toString()), shape) : undefined;
  }

  async post<Shape extends z.ZodMiniType>(path: string, json: object, shape: Shape): Promise<z.output<Shape>> {
    const headers = { "content-type": "application/json" };
    const { body } = await this.send({ method: "POST", path, headers, body: JSON.stringify(json) });
    return this.checked(parseObject(body.toString()), shape);
  }

  checked<Shape extends z.ZodMiniType>(answer: unknown, shape: Shape): z.output<Shape> {
    const parsed = shape.safeParse(answer);
    if (parsed.success) return parsed.data;
    throw this.unavailable(`its answer is not that of ${this.endpoint.name}`);
  }

  /** The server's own words, without the secrets that it may echo. */
  reasonOf({ body }: HttpResponse): string {
    const { token, url } = this.endpoint;
    const message = parseObject(body.toString())?.message;
    if (typeof message !== "string") return "without a reason";
    const secrets = [token, ...url.pathname.split("/").filter((part) => part.length >= 8)].filter(Boolean);
    // Ids and addresses would crowd the cause out of a short quotation.
    const brief = secrets
      .reduce((text, secret) => text.replaceAll(secret, "…"), message)
      .replace(/[A-Z2-7]{52,}/g, "…");
    return quote(brief);
  }

  unavailable(cause: string, retryAfter?: number): ColonyMemoryError {
    const error = this.#http.unavailable(cause, retryAfter);
    return error.retold(`${this.#setting}: ${error.message}`);
  }

  close(): Promise<void> {
    return this.#http.close();
  }
}

import { setTimeout as sleep } from "node:timers/promises";
import type { NetworkSettings } from "../config/settings.js";
import { ColonyMemoryError, type ErrorCode, systemCode } from "../errors.js";
import { MB } from "../limits.js";
import { backoffMilliseconds } from "../local/waiting.js";
import { type Transport, transportFor } from "./transport.js";

export interface HttpRequest {
  method: "GET" | "PUT" | "POST" | "DELETE";
  /** With its query, already escaped. */
  path: string;
  headers?: Record<string, string>;
  body?: string | Uint8Array;
  /** Which answers are worth another try. Default: 429 and 5xx. */
  retryOn?: (status: number) => boolean;
  /** For a server that takes one such request in so long. A 429 then waits that out, and may do so more often. */
  turnMs?: number;
}

export interface HttpResponse {
  status: number;
  header(name: string): string | undefined;
  body: Buffer;
}

const MAX_ATTEMPTS = 4;
const MAX_TURNS = 12;
/** A longer Retry-After goes to the caller instead of being slept through. */
const MAX_PAUSE_MS = 2000;
const LARGE_BODY_BYTES = 200_000;
const MAX_RESPONSE_BYTES = 32 * MB;

/**
 * Kept-alive connections to one origin, with bounded retries inside one deadline.
 * It follows no redirect, so a credential cannot reach another origin.
 */
export class HttpClient {
  #transport: Promise<Transport> | undefined;
  #closed = false;
  readonly #underWay = new Set<AbortController>();
  #inFlight = 0;
  #busySince = 0;
  #spentMs = 0;

  constructor(
    private readonly url: URL,
    private readonly network: NetworkSettings,
    private readonly unavailableCode: ErrorCode = "VAULT_UNAVAILABLE",
  ) {}

  /** The last answer, whatever its status. Throws only if there was none. */
  async send(request: HttpRequest): Promise<HttpResponse> {
    // Only time spent waiting for the network counts against the deadline.
    if (this.#inFlight++ === 0) this.#busySince = performance.now();
    try {
      return await this.#sendWithRetries(request);
    } finally {
      if (--this.#inFlight === 0) this.#spentMs += performance.now() - this.#busySince;
    }
  }

  unavailable(cause: string, retryAfter?: number): ColonyMemoryError {
    const message = `${this.url.origin} is unavailable: ${cause}. Try again later.`;
    return new ColonyMemoryError(this.unavailableCode, message, { retryAfter });
  }

  async close(): Promise<void> {
    this.#closed = true;
    for (const exchange of this.#underWay) exchange.abort();
    await this.#transport?.then(
      (transport) => transport.destroy(),
      () => undefined,
    );
  }

  get #remainingMs(): number {
    return this.network.timeoutSeconds * 1000 - this.#spentMs - (performance.now() - this.#busySince);
  }

  async #sendWithRetries(request: HttpRequest): Promise<HttpResponse> {
    const { retryOn = (status) => status === 429 || status >= 500 } = request;
    this.#transport ??= transportFor(this.url, this.network);
    const transport = await this.#transport;
    for (let attempt = 1; ; attempt++) {
      const outcome = await this.#exchange(transport, request);
      const failed = outcome instanceof Error;
      if (!failed && !retryOn(outcome.status)) return outcome;
      const turnMs = !failed && outcome.status === 429 ? request.turnMs : undefined;
      const ownPause = turnMs ? turnMs * (1.02 + Math.random() * attempt * 0.08) : backoffMilliseconds(attempt);
      const pause = Math.max(ownPause, failed ? 0 : (retryAfterSeconds(outcome) ?? 0) * 1000);
      const exhausted = attempt >= (turnMs ? MAX_TURNS : MAX_ATTEMPTS);
      if (this.#closed || exhausted || pause > MAX_PAUSE_MS || pause >= this.#remainingMs) {
        if (!failed) return outcome;
        throw outcome instanceof ColonyMemoryError ? outcome : this.unavailable(systemCode(outcome) ?? outcome.name);
      }
      await sleep(pause);
    }
  }

  async #exchange(transport: Transport, { method, path, headers, body }: HttpRequest): Promise<HttpResponse | Error> {
    const seconds = this.network.timeoutSeconds;
    const timedOut = (): Error => this.unavailable(`no answer within ${seconds} s (COLONY_MEMORY_TIMEOUT)`);
    if (this.#closed) return this.unavailable("the connection was closed");
    if (this.#remainingMs <= 0) return timedOut();
    const exchange = new AbortController();
    const { signal } = exchange;
    const giveUpIn = (ms: number): NodeJS.Timeout => setTimeout(() => exchange.abort(timedOut()), ms);
    const deadline = giveUpIn(this.#remainingMs);
    // A silent server gets a third of the time, which leaves room to ask again. A slow upload gets it all.
    const silence = (body?.length ?? 0) > LARGE_BODY_BYTES ? undefined : giveUpIn((seconds * 1000) / 3);
    this.#underWay.add(exchange);
    try {
      const reply = await transport.request({ method, path, headers, body, signal });
      clearTimeout(silence);
      const chunks: Buffer[] = [];
      let size = 0;
      for await (const chunk of reply.body) {
        size += chunk.length;
        if (size > MAX_RESPONSE_BYTES) return this.unavailable(`its answer passes ${MAX_RESPONSE_BYTES / MB} MB`);
        chunks.push(chunk);
      }
      return {
        status: reply.statusCode,
        header: (name) => [reply.headers[name]].flat()[0],
        body: Buffer.concat(chunks),
      };
    } catch (error) {
      return signal.aborted ? signal.reason : (error as Error);
    } finally {
      clearTimeout(deadline);
      clearTimeout(silence);
      this.#underWay.delete(exchange);
    }
  }
}

/** The ETag as the server gave it, before a proxy marked it weak. If-Match never matches a weak one. */
export function strongTag({ header }: HttpResponse): string | undefined {
  return header("etag")?.replace(/^W\//, "");
}

export function retryAfterSeconds({ status, header }: HttpResponse): number | undefined {
  const after = header("retry-after");
  if (after && /^\d+(\.\d+)?$/.test(after)) return Math.ceil(Number(after));
  const reset = status === 429 ? Number(header("x-ratelimit-reset")) * 1000 : Number.NaN;
  const wait = Math.ceil(((after ? Date.parse(after) : reset) - Date.now()) / 1000);
  return wait >= 0 ? wait : undefined;
}

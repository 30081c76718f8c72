import type { IncomingHttpHeaders } from "node:http";
import type { NetworkSettings } from "../config/settings.js";
import { invalidSetting } from "../config/variables.js";

interface Outgoing {
  method: string;
  path: string;
  headers: Record<string, string> | undefined;
  body: string | Uint8Array | undefined;
  signal: AbortSignal;
}

interface Incoming {
  statusCode: number;
  headers: IncomingHttpHeaders;
  /** Throws if it is cut short. */
  body: AsyncIterable<Buffer>;
}

/** Kept-alive connections to one origin. */
export interface Transport {
  request(outgoing: Outgoing): Promise<Incoming>;
  destroy(): Promise<void> | void;
}

const CONNECTIONS = 16;

export function transportFor(url: URL, { httpsProxy, noProxy = "" }: NetworkSettings): Promise<Transport> {
  // Plain http never goes through a proxy, which would see the credential.
  return httpsProxy && url.protocol === "https:" ? proxied(url, httpsProxy, noProxy) : direct(url);
}

/** Node's own client, which is ready much sooner than undici. */
async function direct({ origin, protocol }: URL): Promise<Transport> {
  const { Agent, request } = protocol === "https:" ? await import("node:https") : await import("node:http");
  const agent = new Agent({ keepAlive: true, maxSockets: CONNECTIONS });
  return {
    request: ({ body, ...options }) =>
      new Promise((resolve, reject) => {
        request(origin, { ...options, agent }, (reply) =>
          resolve({ statusCode: reply.statusCode ?? 0, headers: reply.headers, body: reply }),
        )
          .on("error", reject)
          .end(body);
      }),
    destroy: () => agent.destroy(),
  };
}

export function proxyUrl(given: string): string {
  const proxy = URL.parse(given.includes("://") ? given : `http://${given}`);
  if (!proxy || !/^https?:$/.test(proxy.protocol)) throw invalidSetting("httpsProxy", "must be an http or https URL");
  return proxy.href;
}

async function proxied({ origin }: URL, given: string, noProxy: string): Promise<Transport> {
  const httpsProxy = proxyUrl(given);
  const { EnvHttpProxyAgent } = await import("undici");
  const limits = { connections: CONNECTIONS, headersTimeout: 0 };
  const agent = new EnvHttpProxyAgent({ ...limits, httpProxy: "", httpsProxy, noProxy });
  return {
    request: (outgoing) =>
      new Promise((resolve, reject) => {
        // undici heeds the signal only once the proxy has let it through.
        outgoing.signal.addEventListener("abort", reject);
        agent.request({ origin, ...outgoing }).then(resolve, reject);
      }),
    destroy: () => agent.destroy(),
  };
}

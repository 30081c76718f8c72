import type { Dispatcher } from "undici";
// Not a public path, but undici's index also loads fetch, WebSocket and more, which triples the time to load it.
import Pool from "undici/lib/dispatcher/pool.js";
import { invalidSetting, type NetworkSettings } from "../config/settings.js";
import { MB } from "../limits.js";

const LIMITS = { connections: 16, maxResponseSize: 32 * MB };

/** Connections to one origin, through the proxy if there is one. */
export async function dispatcherFor(url: URL, { httpsProxy, noProxy = "" }: NetworkSettings): Promise<Dispatcher> {
  // Plain http never goes through a proxy, which would see the credential.
  if (!httpsProxy || url.protocol !== "https:") return new Pool(url.origin, LIMITS);
  const proxy = URL.parse(httpsProxy.includes("://") ? httpsProxy : `http://${httpsProxy}`);
  if (!proxy || !/^https?:$/.test(proxy.protocol)) throw invalidSetting("httpsProxy", "must be an http or https URL");
  const { EnvHttpProxyAgent } = await import("undici");
  return new EnvHttpProxyAgent({ ...LIMITS, httpProxy: "", httpsProxy: proxy.href, noProxy });
}

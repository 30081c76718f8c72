import type { NetworkSettings } from "../../config/settings.js";
import { HttpClient } from "../../net/http.js";

/** Tells a service such as Healthchecks.io how a run ended. The URL is a credential, so a failure names only its origin. */
export async function sendHeartbeat(url: URL, ok: boolean, network: NetworkSettings): Promise<void> {
  const client = new HttpClient(url, network);
  const path = ok ? url.pathname : `${url.pathname.replace(/\/$/, "")}/fail`;
  try {
    const { status, body } = await client.send({ method: "GET", path: path + url.search });
    if (status >= 300) throw client.unavailable(`it answered the heartbeat with ${status}`);
    // Healthchecks.io answers 200 and "OK (reason)" for a check that it does not know, or hears from too often.
    if (body.toString().startsWith("OK (")) throw client.unavailable("it did not count the heartbeat; check the URL");
  } finally {
    await client.close();
  }
}

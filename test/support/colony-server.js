import { randomBytes } from "node:crypto";
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { setTimeout as sleep } from "node:timers/promises";

export const API_KEY = "col_test_0123456789abcdef";
const EXTENSIONS = /\.(md|txt|html|json|yaml|yml|toml|xml|csv|cfg|ini|conf|env|log)$/;

export const refusal = (status, code, headers) => ({ status, headers, body: { detail: { code, message: code } } });

/**
 * A loopback Colony, as strict as the documented one.
 *
 * `intercept(request)` may return a reply, "drop" (cut the connection first), "lose-reply" (apply, then cut),
 * "hang", or nothing; it may also wait. The rate limits count since `newHour()`, so no test depends on a clock.
 */
export class ColonyServer {
  files = new Map();
  log = [];
  tokens = new Set();
  connections = 0;
  quota = 10 * 1024 * 1024;
  maxFiles = 5000;
  pageSize = 100;
  writeLimit = 60;
  requestLimit = 120;
  signInLimit = 30;
  karma = 0;
  delay = 0;
  honoursConditions = true;
  /** Colony does not promise an ETag in its answer to a write. */
  tagsWrites = false;
  intercept;
  #used = { writes: 0, requests: 0, signIns: 0 };
  #provisioned = false;
  #server;

  /** Rate limits are lifted unless `limited` is set. */
  static async start({ limited = false, tls, ...settings } = {}) {
    const lifted = limited ? {} : { writeLimit: Infinity, requestLimit: Infinity, signInLimit: Infinity };
    const colony = Object.assign(new ColonyServer(), lifted, settings);
    const serve = (incoming, outgoing) => colony.#serve(incoming, outgoing).catch(() => outgoing.destroy());
    colony.#server = tls ? createTlsServer(tls, serve) : createServer(serve);
    colony.#server.on("connection", () => colony.connections++);
    await new Promise((resolve) => colony.#server.listen(0, "127.0.0.1", resolve));
    colony.base = `${tls ? "https" : "http"}://127.0.0.1:${colony.#server.address().port}/api/v1`;
    return colony;
  }

  stop() {
    this.#server.closeAllConnections();
    return new Promise((resolve) => this.#server.close(resolve));
  }

  newHour() {
    this.#used = { writes: 0, requests: 0, signIns: 0 };
  }

  store(name, content, at = new Date()) {
    const createdAt = this.files.get(name)?.createdAt ?? at;
    const etag = `"${randomBytes(8).toString("hex")}"`;
    this.files.set(name, { content, size: Buffer.byteLength(content), etag, createdAt, updatedAt: at });
    this.#provisioned = true;
  }

  get usedBytes() {
    return [...this.files.values()].reduce((total, file) => total + file.size, 0);
  }

  get writes() {
    return this.log.filter(({ method }) => method === "PUT" || method === "DELETE");
  }

  /** The longest run of logged requests in which each began after the one before had ended. */
  get roundTrips() {
    const depths = [];
    for (const request of this.log) {
      const before = this.log
        .slice(0, depths.length)
        .map((other, at) => (other.ended <= request.began ? depths[at] : 0));
      depths.push(Math.max(0, ...before) + 1);
    }
    return Math.max(0, ...depths);
  }

  async #serve(incoming, outgoing) {
    const url = new URL(incoming.url, "http://colony.test");
    const route = url.pathname.replace(/^\/api\/v1/, "");
    const name = route.startsWith("/vault/files/") ? decodeURIComponent(route.slice(13)) : undefined;
    const { method, headers } = incoming;
    const request = { method, route, name, headers, query: url.searchParams, began: performance.now() };
    this.log.push(request);
    const body = Buffer.concat(await incoming.toArray());
    request.bytesIn = body.length;
    if (this.delay) await sleep(this.delay);
    const fate = await this.intercept?.(request);
    if (fate === "hang") return;
    if (fate === "drop") return outgoing.destroy();
    const reply = fate?.status ? fate : this.#answer(request, body.toString());
    if (fate === "lose-reply") return outgoing.destroy();
    const text = typeof reply.body === "string" ? reply.body : (JSON.stringify(reply.body) ?? "");
    Object.assign(request, { status: reply.status, bytesOut: Buffer.byteLength(text), ended: performance.now() });
    outgoing.writeHead(reply.status, { "content-type": "application/json", ...reply.headers }).end(text);
  }

  #answer({ method, route, name, headers, query }, text) {
    const limited = (seconds) => refusal(429, "RATE_LIMITED", { "retry-after": String(seconds) });
    if (++this.#used.requests > this.requestLimit) return limited(60);
    let body;
    try {
      body = method === "PUT" || method === "POST" ? JSON.parse(text) : undefined;
    } catch {
      return { status: 422, body: { detail: [{ type: "json_invalid", input: text }] } };
    }
    if (method === "POST" && route === "/auth/token") {
      if (++this.#used.signIns > this.signInLimit) return limited(1800);
      if (body.api_key !== API_KEY) return refusal(401, "AUTH_INVALID_KEY");
      const token = `token-${randomBytes(12).toString("hex")}`;
      this.tokens.add(token);
      return { status: 200, body: { access_token: token } };
    }
    if (!this.tokens.has(headers.authorization?.replace(/^Bearer /, ""))) return refusal(401, "AUTH_INVALID_TOKEN");
    if (method === "GET" && route === "/vault/status") return this.#status();
    if (method === "GET" && route === "/vault/files") return this.#list(query);
    if (name === undefined) return { status: 404, body: { detail: "Not Found" } };
    const file = this.files.get(name);
    if (method === "GET") {
      if (!file) return refusal(404, "NOT_FOUND");
      return { status: 200, headers: { etag: file.etag }, body: { ...this.#item(name), content: file.content } };
    }
    if (++this.#used.writes > this.writeLimit) return limited(1800);
    if (this.karma < 0) return refusal(403, "KARMA_TOO_LOW");
    if (method === "DELETE") return this.files.delete(name) ? { status: 204 } : refusal(404, "NOT_FOUND");
    return method === "PUT" ? this.#put(name, body, headers) : { status: 405, body: { detail: "Method Not Allowed" } };
  }

  #status() {
    const quota = this.#provisioned ? this.quota : 0;
    const used = this.usedBytes;
    const body = { quota_bytes: quota, used_bytes: used, available_bytes: quota - used, file_count: this.files.size };
    return { status: 200, body };
  }

  #list(query) {
    const names = [...this.files.keys()].filter((name) => name.startsWith(query.get("prefix") ?? "")).sort();
    const rest = names.filter((name) => name > (query.get("cursor") ?? ""));
    const page = rest.slice(0, this.pageSize);
    const has_more = rest.length > page.length;
    const items = page.map((name) => this.#item(name));
    return { status: 200, body: { items, total: names.length, has_more, next_cursor: has_more ? page.at(-1) : null } };
  }

  #put(name, body, headers) {
    const old = this.files.get(name);
    if (typeof body.content !== "string")
      return { status: 422, body: { detail: [{ type: "string_type", input: body }] } };
    if (name.length > 255 || !EXTENSIONS.test(name)) return refusal(400, "INVALID_INPUT");
    const stale =
      (headers["if-match"] && headers["if-match"] !== old?.etag) || (headers["if-none-match"] === "*" && old);
    if (stale && this.honoursConditions) return refusal(412, "PRECONDITION_FAILED");
    const size = Buffer.byteLength(body.content);
    if (size > 1_000_000 || this.usedBytes - (old?.size ?? 0) + size > this.quota)
      return refusal(400, "QUOTA_EXCEEDED");
    if (!old && this.files.size >= this.maxFiles) return refusal(400, "LIMIT_EXCEEDED");
    this.store(name, body.content);
    return { status: 200, headers: this.tagsWrites ? { etag: this.files.get(name).etag } : {}, body: this.#item(name) };
  }

  #item(filename) {
    const { size, createdAt, updatedAt } = this.files.get(filename);
    return { filename, content_size: size, created_at: createdAt.toISOString(), updated_at: updatedAt.toISOString() };
  }
}

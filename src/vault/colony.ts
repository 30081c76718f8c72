import { isObject, type JsonObject } from "../format/json.js";
import { type HttpResponse, strongTag } from "../net/http.js";
import { type ColonyAccount, ColonySession } from "./colony-session.js";
import type { Condition, ListedFile, StoredFile, Usage, Vault } from "./port.js";

export class ColonyVault implements Vault {
  readonly id: string;
  readonly location: string;
  readonly metered = true;
  readonly #session: ColonySession;

  constructor(account: ColonyAccount) {
    this.#session = new ColonySession(account);
    this.id = `colony:${this.#session.fingerprint}`;
    this.location = account.base.href;
  }

  async get(name: string): Promise<StoredFile | null> {
    const response = await this.#session.send({ method: "GET", path: filePath(name) });
    if (isAbsent(response)) return null;
    const file = this.#session.read(response);
    if (typeof file.content !== "string") throw this.#session.malformed();
    return { content: file.content, etag: tagOf(response, file) };
  }

  async put(name: string, content: string, condition?: Condition, onTag?: (etag: string) => void): Promise<boolean> {
    const response = await this.#session.send({
      method: "PUT",
      path: filePath(name),
      headers: condition && ("ifMatch" in condition ? { "if-match": condition.ifMatch } : { "if-none-match": "*" }),
      body: JSON.stringify({ content }),
    });
    if (condition && response.status === 412) return false;
    // A captive portal answers 200 too, but not in JSON.
    const etag = tagOf(response, this.#session.read(response));
    if (etag) onTag?.(etag);
    return true;
  }

  async remove(name: string): Promise<void> {
    const response = await this.#session.send({ method: "DELETE", path: filePath(name) });
    if (response.status !== 204 && !isAbsent(response)) this.#session.read(response);
  }

  async list(prefix: string): Promise<ListedFile[]> {
    const files = new Map<string, ListedFile>();
    const cursors = new Set<string>();
    const query = new URLSearchParams(prefix ? { prefix } : {});
    for (;;) {
      const path = query.size > 0 ? `/vault/files?${query}` : "/vault/files";
      const page = this.#session.read(await this.#session.send({ method: "GET", path }));
      if (!Array.isArray(page.items)) throw this.#session.malformed();
      for (const file of page.items.map((item) => this.#listedFile(item))) files.set(file.name, file);
      const cursor = String(page.next_cursor ?? "");
      // Across pages, `total` may count a file that another writer added behind the cursor.
      const short = cursors.size === 0 && Number(page.total) > files.size;
      if (cursor ? cursors.has(cursor) : page.has_more || short) {
        throw this.#session.http.unavailable("it announced more files than it would list");
      }
      if (!cursor) return [...files.values()].filter((file) => file.name.startsWith(prefix));
      cursors.add(cursor);
      query.set("cursor", cursor);
    }
  }

  async usage(): Promise<Usage> {
    const status = this.#session.read(await this.#session.send({ method: "GET", path: "/vault/status" }));
    const figure = (name: keyof Usage): number => {
      const value = status[name];
      if (typeof value !== "number") throw this.#session.malformed();
      return value;
    };
    return {
      quota_bytes: figure("quota_bytes"),
      used_bytes: figure("used_bytes"),
      available_bytes: figure("available_bytes"),
      file_count: figure("file_count"),
    };
  }

  close(): Promise<void> {
    return this.#session.http.close();
  }

  #listedFile(item: unknown): ListedFile {
    if (!isObject(item) || typeof item.filename !== "string" || typeof item.content_size !== "number") {
      throw this.#session.malformed();
    }
    const time = String(item.updated_at ?? item.created_at);
    const zoned = /(Z|[+-]\d\d:?\d\d)$/.test(time) ? time : `${time}Z`;
    return { name: item.filename, size: item.content_size, modifiedAt: Date.parse(zoned) };
  }
}

/** A proxy that compresses weakens or rewrites the header, and no write would match it. It leaves the body alone. */
function tagOf(response: HttpResponse, { etag }: JsonObject): string | null {
  const header = strongTag(response);
  if (typeof etag !== "string" || !/^[!-~]+$/.test(etag)) return header ?? null;
  return etag === header || etag.includes('"') ? etag : `"${etag}"`;
}

function filePath(name: string): string {
  return `/vault/files/${encodeURIComponent(name)}`;
}

/** A 404 page in HTML is a proxy's, and says nothing about the file. */
function isAbsent({ status, body }: HttpResponse): boolean {
  return status === 404 && /^\s*(\{|$)/.test(body.toString());
}

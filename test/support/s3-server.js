import { createHash, createHmac } from "node:crypto";
import { createServer } from "node:http";

export const S3_KEYS = { awsAccessKeyId: "TESTKEY", awsSecretAccessKey: "test/secret+0123456789" };

const sha256 = (data) => createHash("sha256").update(data).digest("hex");
const xmlText = (text) => text.replace(/[&<>"']/g, (mark) => `&#${mark.charCodeAt(0)};`);

export const s3Error = (status, code, headers) => ({
  status,
  headers,
  body: `<?xml version="1.0"?><Error><Code>${code}</Code><Message>${S3_KEYS.awsAccessKeyId}</Message></Error>`,
});

/**
 * A loopback S3 with the one bucket "bucket". It checks signatures, lists 50 keys a page, and like MinIO takes
 * If-Match on an absent key for a plain write. `intercept(request)` may return a reply in its place.
 */
export async function startS3(t, settings = {}) {
  const s3 = { objects: new Map(), log: [], sessionToken: undefined, intercept: undefined, ...settings };
  const server = createServer(async (incoming, outgoing) => {
    const { method, url, headers } = incoming;
    const request = { method, url, headers, body: Buffer.concat(await incoming.toArray()) };
    s3.log.push(request);
    const reply = s3.intercept?.(request) ?? refusalOf(s3, request) ?? serve(s3.objects, request);
    outgoing.writeHead(reply.status, reply.headers).end(reply.body);
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  t.after(() => {
    server.closeAllConnections();
    server.close();
  });
  const awsEndpointUrl = `http://127.0.0.1:${server.address().port}`;
  return Object.assign(s3, { options: { ...S3_KEYS, awsEndpointUrl, vault: "s3://bucket/agents/7" } });
}

/** Signature Version 4 over the request as it arrived, so that a path signed in one spelling and sent in another fails. */
function refusalOf({ sessionToken }, { method, url, headers, body }) {
  const [, key, scope, names, signature] =
    /^AWS4-HMAC-SHA256 Credential=(\w+)\/(\S+), SignedHeaders=(\S+), Signature=(\w+)$/.exec(headers.authorization) ??
    [];
  if (key !== S3_KEYS.awsAccessKeyId || headers["x-amz-security-token"] !== sessionToken) {
    return s3Error(403, "InvalidAccessKeyId");
  }
  const [path, query = ""] = url.split("?");
  const lines = names.split(";").map((name) => `${name}:${headers[name]}\n`);
  const canonical = [method, path, query.split("&").sort().join("&"), lines.join(""), names, sha256(body)].join("\n");
  const text = ["AWS4-HMAC-SHA256", headers["x-amz-date"], scope, sha256(canonical)].join("\n");
  const expected = [...scope.split("/"), text].reduce(
    (secret, part) => createHmac("sha256", secret).update(part).digest(),
    `AWS4${S3_KEYS.awsSecretAccessKey}`,
  );
  return expected.toString("hex") === signature ? undefined : s3Error(403, "SignatureDoesNotMatch");
}

function serve(objects, { method, url, headers, body }) {
  const { pathname, searchParams } = new URL(url, "http://s3");
  if (!pathname.startsWith("/bucket/")) return s3Error(404, "NoSuchBucket");
  const key = decodeURIComponent(pathname.slice("/bucket/".length));
  if (key === "") return listing(objects, searchParams);
  const old = objects.get(key);
  if (method === "GET") {
    if (!old) return s3Error(404, "NoSuchKey");
    if (headers.range && old.body.length === 0) return s3Error(416, "InvalidRange");
    const [status, part] = headers.range ? [206, old.body.subarray(0, 1)] : [200, old.body];
    return { status, headers: { etag: old.etag }, body: part };
  }
  if (method === "DELETE") {
    objects.delete(key);
    return { status: 204 };
  }
  if (old && (headers["if-none-match"] === "*" || (headers["if-match"] ?? old.etag) !== old.etag)) {
    return s3Error(412, "PreconditionFailed");
  }
  const etag = `"${sha256(body).slice(0, 32)}"`;
  objects.set(key, { body, etag, time: new Date().toISOString() });
  return { status: 200, headers: { etag } };
}

function listing(objects, query) {
  const prefix = query.get("prefix");
  const after = query.get("continuation-token")?.slice("+/= ".length) ?? "";
  const within = (key) => key.startsWith(prefix) && !key.slice(prefix.length).includes(query.get("delimiter"));
  const keys = [...objects.keys()].filter((key) => within(key) && key > after).sort();
  const items = keys.slice(0, 50).map((key) => {
    const { body, time } = objects.get(key);
    return `<Contents><Key>${xmlText(key)}</Key><Size>${body.length}</Size><LastModified>${time}</LastModified></Contents>`;
  });
  const next = keys.length > 50 ? `<NextContinuationToken>+/= ${xmlText(keys[49])}</NextContinuationToken>` : "";
  const truncated = `<IsTruncated>${keys.length > 50}</IsTruncated>`;
  return { status: 200, body: `<ListBucketResult>${truncated}${next}${items.join("")}</ListBucketResult>` };
}

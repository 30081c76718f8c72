import { XMLParser } from "fast-xml-parser";
import { variableOf } from "../config/variables.js";
import type { S3Names } from "../config/vault-target.js";
import { bestEffort, ColonyMemoryError, quote, type RemoteCode } from "../errors.js";
import { isObject, type JsonObject } from "../format/json.js";
import { type HttpClient, type HttpResponse, retryAfterSeconds } from "../net/http.js";

const parser = new XMLParser({
  parseTagValue: false,
  trimValues: false,
  htmlEntities: true,
  isArray: (name) => name === "Contents",
});

/** The members of the body's top element, if it is well-formed XML and has that name. */
export function xmlElement({ body }: HttpResponse, name: string): JsonObject | undefined {
  const element: unknown = bestEffort(() => parser.parse(body.toString(), true)[name]);
  return isObject(element) ? element : undefined;
}

/** A 404 may also mean a missing bucket or a proxy's page, and neither says anything of the file. */
export function isAbsent(response: HttpResponse): boolean {
  return response.status === 404 && codeOf(response) === "NoSuchKey";
}

/** Only the code is passed on: a server's message may quote the key or the token. */
export function refusal(response: HttpResponse, location: string, http: HttpClient, names: S3Names): ColonyMemoryError {
  const { status } = response;
  const code = codeOf(response);
  const what = `HTTP ${status}${code ? ` ${code}` : ""}`;
  const region = response.header("x-amz-bucket-region");
  if (status === 507 || /QuotaExceeded|StorageFull/.test(code ?? "")) {
    return new ColonyMemoryError("QuotaExceeded", `${location} is full (${what}). Prune, or raise its quota.`);
  }
  if (region && (status < 400 || code === "AuthorizationHeaderMalformed")) {
    return new ColonyMemoryError(
      "INVALID_CONFIG",
      `${location} is in another region. Set ${variableOf(names.region)} to ${quote(region)}.`,
    );
  }
  if (status === 429) {
    const retry = { retryable: true, retryAfter: retryAfterSeconds(response) };
    return new ColonyMemoryError("RATE_LIMITED", `${location} is taking too many requests. Try again later.`, retry);
  }
  if (!code || code === "RequestTimeout" || isPassing(status)) {
    return http.unavailable(code ? what : `${what}, and not in S3's words`, retryAfterSeconds(response));
  }
  return new ColonyMemoryError(code as RemoteCode, `${location} refused the request (${what}). ${advice(code, names)}`);
}

/** 409 is S3's answer to two conditional writes at once; asked again, it picks the winner. */
export function isPassing(status: number): boolean {
  return status === 409 || status === 429 || (status >= 500 && status !== 501 && status !== 507);
}

function codeOf(response: HttpResponse): string | undefined {
  const code = xmlElement(response, "Error")?.Code;
  return typeof code === "string" && /^[\w.]{1,64}$/.test(code) ? code : undefined;
}

function advice(code: string, names: S3Names): string {
  const checkKey = `Check ${variableOf(names.keyId)} and ${variableOf(names.secretKey)}.`;
  switch (code) {
    case "NoSuchBucket":
      return "Create the bucket, or correct its name.";
    case "AccessDenied":
      return "The key needs s3:ListBucket, s3:GetObject, s3:PutObject and s3:DeleteObject there.";
    case "InvalidAccessKeyId":
      return `${checkKey} A temporary key also needs ${variableOf(names.token)}.`;
    case "SignatureDoesNotMatch":
      return checkKey;
    case "ExpiredToken":
    case "InvalidToken":
    case "InvalidTokenId":
      return `Renew the key and its ${variableOf(names.token)}.`;
    case "RequestTimeTooSkewed":
      return "Set this machine's clock.";
    case "AuthorizationHeaderMalformed":
      return `Check ${variableOf(names.region)}.`;
    default:
      return "Check the bucket's settings, and those that you gave for S3.";
  }
}

import { ColonyMemoryError, quote, type RemoteCode } from "../errors.js";
import { isObject, parseObject } from "../format/json.js";
import { type HttpClient, type HttpResponse, retryAfterSeconds } from "../net/http.js";

/** Turns an answer that is no success into our error. `secrets` are cut from the server's words. */
export function colonyRefusal(http: HttpClient, response: HttpResponse, secrets: string[]): ColonyMemoryError {
  const { status } = response;
  const retryAfter = retryAfterSeconds(response);
  if (status >= 500) return http.unavailable(`it answered HTTP ${status}`, retryAfter);
  if (status < 400) {
    const problem = `Colony answered HTTP ${status}, and redirects are not followed. Check COLONY_MEMORY_API_BASE.`;
    return new ColonyMemoryError("VAULT_UNAVAILABLE", problem, { retryable: false });
  }
  const detail = parseObject(response.body.toString())?.detail;
  if (detail === undefined && status !== 429 && status !== 401) {
    return http.unavailable(`it answered HTTP ${status} in a form that is not Colony's, perhaps from a proxy`);
  }
  // An array is a validation report, which can echo the request.
  const { code, message } = isObject(detail) ? detail : { code: undefined, message: detail };
  const scrub = (text: string): string => secrets.reduce((rest, secret) => rest.replaceAll(secret, "…"), text);
  const said = `Colony answered HTTP ${status}${typeof message === "string" ? `, ${quote(scrub(message))}` : ""}.`;
  const named = typeof code === "string" && /^[A-Z][A-Z0-9_]{0,63}$/.test(code) ? code : undefined;
  if (named === "QUOTA_EXCEEDED") {
    return new ColonyMemoryError("QuotaExceeded", `The vault is full. ${said} Prune old snapshots.`);
  }
  const fallback = status === 429 ? "RATE_LIMITED" : `HTTP_${status}`;
  return new ColonyMemoryError((named ?? fallback) as RemoteCode, said + advice(status, named, retryAfter), {
    retryable: status === 429,
    retryAfter,
  });
}

function advice(status: number, code: string | undefined, retryAfter: number | undefined): string {
  if (status === 429) return retryAfter === undefined ? " Try again later." : ` Try again in ${retryAfter} s.`;
  if (code?.startsWith("AUTH_2FA")) return " Two-factor sign-in is not supported; use a key without it.";
  if (code === "LIMIT_EXCEEDED") return " Prune old snapshots, or delete other files in the vault.";
  if (status === 401) return " Check COLONY_MEMORY_API_KEY.";
  return status === 404 ? " Check COLONY_MEMORY_API_BASE." : "";
}

import { type Options, optionsFromEnvironment, resolveSettings } from "../../config/settings.js";
import { hasCode } from "../../errors.js";
import { invalidArguments } from "../../operations/arguments.js";
import { copy } from "../../operations/copy/copy.js";
import { type Answer, envelope } from "../../operations/run.js";
import { openVault } from "../../vault/open.js";
import type { Vault } from "../../vault/port.js";
import type { Invocation } from "./define.js";

/** A whole vault takes longer than a hook's 25 seconds. */
const TIMEOUT_SECONDS = 600;

export function run({ flags, options: given, contextOptions }: Invocation): Promise<Answer> {
  const options = { ...given, timeout: given.timeout ?? TIMEOUT_SECONDS };
  const { "to-vault": where, label: labels, "dry-run": dryRun } = flags;
  return envelope(options, contextOptions, async (context) => {
    if (typeof where !== "string" || where.trim() === "") throw invalidArguments("--to-vault is required.");
    const to = await openDestination(options, where.trim());
    try {
      return await copy({ to, labels: Array.isArray(labels) ? labels : undefined, dryRun: dryRun === true }, context);
    } finally {
      await to.close?.();
    }
  });
}

/** It has the source's settings, except where a variable is also set with TO_ before its name. */
async function openDestination(source: Options, vault: string): Promise<Vault> {
  const own = optionsFromEnvironment("TO_");
  const options: Options = { ...source, vault };
  for (const option of ["apiKey", "apiBase", "awsRegion", "awsEndpointUrl"] as const) {
    options[option] = own[option] ?? source[option];
  }
  if (own.awsAccessKeyId) {
    for (const option of ["awsAccessKeyId", "awsSecretAccessKey", "awsSessionToken"] as const)
      options[option] = own[option];
  }
  try {
    return await openVault(resolveSettings(options));
  } catch (error) {
    if (!hasCode(error, "INVALID_CONFIG", "MISSING_API_KEY")) throw error;
    throw error.retold(`For the destination: ${error.message.replace(/^COLONY_MEMORY_VAULT/, "--to-vault")}`);
  }
}

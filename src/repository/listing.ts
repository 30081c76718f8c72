import { COMMON_PREFIX } from "../format/names.js";
import { parseV1Name, v1Prefix } from "../format/v1/names.js";
import { parseV2Name, v2Prefix } from "../format/v2/names.js";
import type { ListedFile, Vault } from "../vault/port.js";

/** The label that a file belongs to, if it is ours. */
export function labelOf(name: string): string | undefined {
  return (parseV2Name(name) ?? parseV1Name(name))?.label;
}

export function filesOf(label: string, listing: ListedFile[]): ListedFile[] {
  return listing.filter((file) => labelOf(file.name) === label);
}

/** One label's files in both formats. A metered vault is small and counts requests, so one listing serves. */
export async function listLabel(vault: Vault, label: string): Promise<ListedFile[]> {
  const prefixes = vault.metered ? [COMMON_PREFIX] : [v1Prefix(label), v2Prefix(label)];
  return filesOf(label, (await Promise.all(prefixes.map((prefix) => vault.list(prefix)))).flat());
}

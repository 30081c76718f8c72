import { existsSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { type Options, resolveSettings } from "../../config/settings.js";
import { ColonyMemoryError, fileError, hasCode } from "../../errors.js";
import { bestEffort, writePrivateFile } from "../../local/private-file.js";
import type { Context, ContextOptions } from "../context.js";
import { run as restore } from "../restore.js";
import { type Answer, envelope } from "../run.js";
import { MemoryFolder } from "./folder.js";
import { wayOut } from "./marker.js";

export interface AutoRestored {
  outcome: "restored" | "folder has memory" | "no snapshot";
  written?: string[];
  snapshot_id?: string;
}

/** Fills a folder that has nothing to back up. `wasBlank`: the caller saw it so, and could not start us then. */
export async function autoRestore(
  options: Options,
  contextOptions: ContextOptions,
  wasBlank = false,
): Promise<Answer<AutoRestored>> {
  const folder = new MemoryFolder(options);
  const { path, marker } = folder;
  if (!existsSync(marker)) {
    const vault = bestEffort(() => resolveSettings(options).vault);
    const folderVault = vault?.kind === "folder" ? vault.path : undefined;
    if (!wasBlank && (await folder.documents(() => undefined, folderVault)).size > 0) {
      return { status: "ok", result: { outcome: "folder has memory" } };
    }
    try {
      writePrivateFile(marker, `${path}\n`, { durable: true });
    } catch (error) {
      throw fileError("write", marker, error);
    }
  }
  const reply = await envelope(
    options,
    { ...contextOptions, origin: "request" },
    async (context): Promise<AutoRestored> => {
      checkMounted(context, options);
      try {
        return { outcome: "restored", ...(await restore({ to: path }, context)) };
      } catch (error) {
        const lost = context.warnings.some(({ code }) => code === "HISTORY_MISSING");
        if (hasCode(error, "SnapshotNotFound") && !lost) return { outcome: "no snapshot" };
        throw error;
      }
    },
  );
  if (reply.status === "ok") rmSync(marker, { force: true });
  else reply.error.message += ` Nothing is backed up automatically until this succeeds. ${wayOut(marker)}`;
  return reply;
}

/** A folder vault on a disk that is not mounted reads as empty, and the blank memory would then become the newest. */
function checkMounted({ settings: { vault }, warn }: Context, options: Options): void {
  if (vault.kind !== "folder" || options.vault === "local" || existsSync(vault.path)) return;
  const problem = `The vault folder ${JSON.stringify(vault.path)} does not exist.`;
  if (existsSync(dirname(vault.path)))
    warn("NO_MATCH", `${problem} If its disk is not mounted, restore before you back up.`);
  else throw new ColonyMemoryError("VAULT_UNAVAILABLE", `${problem} Mount its disk, or create the folder.`);
}

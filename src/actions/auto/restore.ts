import { existsSync, rmSync } from "node:fs";
import { type Options, resolveSettings } from "../../config.js";
import { fileError, hasCode } from "../../errors.js";
import { bestEffort, writePrivateFile } from "../../local/private-file.js";
import type { ContextOptions } from "../context.js";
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
      try {
        return { outcome: "restored", ...(await restore({ to: path }, context)) };
      } catch (error) {
        if (hasCode(error, "SnapshotNotFound")) return { outcome: "no snapshot" };
        throw error;
      }
    },
  );
  if (reply.status === "ok") rmSync(marker, { force: true });
  else reply.error.message += ` Nothing is backed up automatically until this succeeds. ${wayOut(marker)}`;
  return reply;
}

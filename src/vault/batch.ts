import type { Vault } from "./port.js";

export async function removeInOrder(vault: Vault, files: readonly { name: string }[]): Promise<void> {
  for (const file of files) await vault.remove(file.name);
}

/** Like Promise.all, but nothing is still running when it throws. */
export async function allFinished(work: Promise<unknown>[]): Promise<void> {
  const failed = (await Promise.allSettled(work)).find((outcome) => outcome.status === "rejected");
  if (failed) throw failed.reason;
}

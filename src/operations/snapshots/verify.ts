import * as z from "zod/mini";
import { ColonyMemoryError, quote } from "../../errors.js";
import type { LabelStore } from "../../repository/label.js";
import { isReserved } from "../../repository/label-name.js";
import { everyStore, isUnreadable, openStore } from "../../repository/open.js";
import type { VerifyReport } from "../../repository/store.js";
import type { Context } from "../context.js";
import { operation } from "../operation.js";
import { label, option, strings } from "../schemas.js";
import { repositoryOf, storeFor } from "../stores.js";

const PROBLEMS_SHOWN = 20;

export default operation({
  summary: "Read every snapshot from the vault itself and check it.",
  effect: "destroy",
  onlyReads: ({ repair }) => !repair,
  faces: ["request"],
  args: z.strictObject({
    label: label("Which memory. Default: all."),
    repair: option(z.boolean(), "Save what can be saved, and say what could not."),
  }),
  result: z.object({
    snapshots: z.int(),
    problems: strings(),
    repaired: z.optional(strings()),
    lost: z.optional(strings()),
  }),
  examples: [{}],

  async run(args, context) {
    const { repair = false } = args;
    const stores = await chosenStores(context, args.label, repair);
    const total: VerifyReport = { snapshots: 0, problems: [], repaired: [], lost: [] };
    for (const store of stores) {
      const report = await store.verify({ repair }).catch((error: unknown): VerifyReport => {
        if (stores.length === 1 || !isUnreadable(error)) throw error;
        return { snapshots: 0, problems: [`${error.code}: ${error.message}`], repaired: [], lost: [] };
      });
      total.snapshots += report.snapshots;
      for (const kind of ["problems", "repaired", "lost"] as const) {
        total[kind].push(...report[kind].map((line) => `${quote(store.label)}: ${line}`));
      }
    }
    const { snapshots, problems, lost } = total;
    if (snapshots + problems.length === 0 && args.label !== undefined) {
      context.warn("NO_MATCH", `${quote(args.label)} has no snapshot, so there was nothing to check.`);
    }
    if (lost.length > 0) context.warn("DATA_LOST", summarise(lost));
    if (problems.length > 0) {
      throw new ColonyMemoryError(
        "INTEGRITY_FAILED",
        `${snapshots} snapshots restore, and ${problems.length} problems remain. ${summarise(problems)}`,
      );
    }
    return repair ? total : { snapshots, problems };
  },

  print: ({ snapshots, repaired = [] }, terminal) =>
    [...repaired.map(terminal.line), `Checked ${terminal.counted(snapshots, "snapshot")}. No problem remains.`].join(
      "\n",
    ),
});

async function chosenStores(context: Context, label: string | undefined, repair: boolean): Promise<LabelStore[]> {
  if (label === undefined) return everyStore(await repositoryOf(context), { cached: true });
  // Messages name the reserved label, so it can be checked by that name.
  if (isReserved(label)) return [openStore(await repositoryOf(context), label)];
  return [await storeFor(context, label, repair ? "write" : "read")];
}

function summarise(lines: string[]): string {
  const more = lines.length > PROBLEMS_SHOWN ? ` And ${lines.length - PROBLEMS_SHOWN} more.` : "";
  return lines.slice(0, PROBLEMS_SHOWN).join(" ") + more;
}

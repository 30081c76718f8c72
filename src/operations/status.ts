import type { Context } from "./context.js";
import type { ArgumentsOf, ResultOf } from "./define.js";
import type { status } from "./snapshot-table.js";

export async function run(args: ArgumentsOf<typeof status>, context: Context): Promise<ResultOf<typeof status>> {
  const vault = await context.vault();
  if (!args.detail) return vault.usage();
  const { fromLabels } = await import("./stores.js");
  const [usage, labels] = await Promise.all([
    vault.usage(),
    fromLabels(context, undefined, (store) => store.summary()),
  ]);
  return { ...usage, labels };
}

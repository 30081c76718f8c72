import type { Context } from "./context.js";
import type { ArgumentsOf, ResultOf } from "./define.js";
import type { status } from "./snapshot-table.js";

export async function run(_: ArgumentsOf<typeof status>, context: Context): Promise<ResultOf<typeof status>> {
  return (await context.vault()).usage();
}

import { checkEnabled, openFacts } from "../facts/open.js";
import { show } from "../facts/present.js";
import { saveFacts } from "../facts/tiers.js";
import type { Draft } from "../facts/write.js";
import { invalidArguments } from "./arguments.js";
import type { Context } from "./context.js";
import type { ArgumentsOf, ResultOf } from "./define.js";
import type { memoryWrite } from "./fact-table.js";
import { draftOf } from "./memory-draft.js";
import { addVectors } from "./memory-vectors.js";

type Arguments = ArgumentsOf<typeof memoryWrite>;

export async function run(args: Arguments, context: Context): Promise<ResultOf<typeof memoryWrite>> {
  checkEnabled(context.settings);
  const drafts = draftsOf(args);
  const store = await openFacts(context);
  const receipts = (await saveFacts(store, context.settings, drafts)).map(({ fact, outcome }) => {
    const { value: _, ...receipt } = show(fact);
    return { ...receipt, outcome };
  });
  await addVectors(store, context);
  return args.items ? receipts : (receipts[0] ?? receipts);
}

function draftsOf({ items, value, key, ...rest }: Arguments): Draft[] {
  if (items && (value ?? key) !== undefined) throw invalidArguments("With items, value and key go in each item.");
  if (items) return items.map((item, index) => draftOf(item, rest, `items.${index}.`));
  if (value === undefined) throw invalidArguments("value is required, or items.");
  return [draftOf({ value, key, ...rest })];
}

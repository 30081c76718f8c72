import * as z from "zod/mini";
import { Losses } from "../../history/losses.js";
import { readHistory } from "../../history/steps.js";
import { MB } from "../../limits.js";
import { timeOf } from "../../repository/choose-snapshot.js";
import { startOf } from "../../text/utf8.js";
import { operation } from "../operation.js";
import { atLeast, label, names, option, origin, time } from "../schemas.js";
import { storeFor } from "../stores.js";

const DEFAULT_LIMIT = 20;
const PRINTED_LINES = 12;
/** Of one passage in the answer, and of all of them. */
const [PASSAGE_BYTES, ANSWER_BYTES] = [MB, 16 * MB];

export default operation({
  summary: "List what the memory once held and now holds nowhere, largest loss first.",
  effect: "read",
  faces: ["request", "mcp", "hermes"],
  args: z.strictObject({
    label: label(),
    since: time("Only what was removed from this time on"),
    names: names(),
    limit: option(atLeast(1), `At most this many passages. Default: ${DEFAULT_LIMIT}.`),
  }),
  result: z.array(
    z.object({
      name: z.string(),
      text: z.string(),
      snapshot_id: z.string(),
      removed_in: z.string(),
      removed_at: z.string(),
      origin: z.nullable(origin()),
      at_or_before: z.optional(z.literal(true)),
    }),
  ),
  examples: [{}, { since: "last week", names: ["MEMORY.md"] }],

  async run({ label, since, names, limit = DEFAULT_LIMIT }, context) {
    const span =
      since === undefined
        ? undefined
        : await (await import("../../text/time.js")).parseTime("since", since, context.now());
    const store = await storeFor(context, label, "read");
    const losses = new Losses();
    const newest = await readHistory(store, context, (step) => {
      losses.add(step, { counts: !span || timeOf(step.info) >= span.start });
    });
    const wanted = names && (await import("../../text/select-names.js")).selectNames(names, losses.names, context.warn);
    const largest = losses.against(newest.documents, { limit, wanted, warn: context.warn }).losses;
    const most = Math.min(PASSAGE_BYTES, Math.ceil(ANSWER_BYTES / largest.length));
    if (largest.some(({ text }) => text.size > most)) {
      context.warn("TRUNCATED", `Passages are cut after ${most} bytes. The snapshot that last had each has all of it.`);
    }
    return largest.map((loss) => ({ ...loss, text: startOf(loss.text, most) }));
  },

  print(losses, terminal, { limit = DEFAULT_LIMIT }) {
    const entries = losses.map(({ name, text, snapshot_id, removed_in, removed_at, origin, at_or_before }) => {
      const id = (snapshot: string): string => terminal.paint("yellow", terminal.id(snapshot));
      const removal = `removed ${at_or_before ? "at or before" : "in"} ${id(removed_in)}`;
      const title = [
        terminal.paint("cyan", terminal.line(name)),
        `last in ${id(snapshot_id)}, ${removal}`,
        terminal.time(removed_at),
        terminal.origin(origin ?? undefined),
      ];
      const lines = text.split("\n", PRINTED_LINES + 1);
      const shown = lines.slice(0, PRINTED_LINES).map((line) => `  ${terminal.shortened(terminal.text(line), 400)}`);
      const more = terminal.paint("dim", `  … ${terminal.size(Buffer.byteLength(text))} in all`);
      return [title.join("  ").trimEnd(), ...shown, ...(lines.length > PRINTED_LINES ? [more] : [])].join("\n");
    });
    if (losses.length === limit) entries.push(terminal.paint("dim", "A higher --limit may show smaller losses."));
    return entries.join("\n\n") || "Nothing is lost.";
  },
});

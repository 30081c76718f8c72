import { isatty } from "node:tty";
import * as z from "zod/mini";
import { Boundary } from "../../files/paths.js";
import { readHistory } from "../../history/steps.js";
import { Collector } from "../../viewer/collect.js";
import { healthOf } from "../../viewer/health.js";
import { defaultPagePath, openInBrowser, pageOf, writePage } from "../../viewer/page.js";
import { operation } from "../operation.js";
import { label, option, word } from "../schemas.js";
import { storeFor } from "../stores.js";

export default operation({
  summary: "Write a memory's history as one HTML page, and open it.",
  effect: "write",
  faces: ["library"],
  args: z.strictObject({
    label: label(),
    out: option(word(), "Where to write the page. Default: views/LABEL.html in the data folder.", { value: "FILE" }),
    open: option(z.boolean(), "Open it in the browser. Default: on a terminal.", { onByDefault: true }),
  }),
  result: z.object({ path: z.string(), bytes: z.int(), snapshots: z.int(), omitted: z.int() }),
  examples: [{}, { out: "memory.html" }],

  async run(args, context) {
    const store = await storeFor(context, args.label, "read");
    const path = args.out
      ? new Boundary(context.boundary()).locate("out", args.out)
      : defaultPagePath(context.settings.dataDir, store.label);
    const collector = new Collector();
    const earlierWarnings = context.warnings.length;
    const newest = await readHistory(store, context, (step) => collector.add(step));
    const history = collector.history(newest, context.warn);
    const { omitted, cutTo } = history;
    const [snapshots, now] = [history.snapshots.length, context.now()];
    const warnings = context.warnings.slice(earlierWarnings);
    const health = healthOf({ newest: newest.info, snapshots: snapshots + omitted, warnings, now });

    const page = await pageOf({ ...history, label: store.label, writtenAt: now.toISOString(), health });
    writePage(path, page);
    if (cutTo) context.warn("TRUNCATED", `The page leaves out the oldest ${omitted} snapshots: it holds ${cutTo}.`);
    context.warn(
      "NOT_ENCRYPTED",
      "The page holds the memory and its history in plain text. Delete it when you are done.",
    );
    if (args.open ?? (context.caller === "command" && isatty(1))) openInBrowser(path);
    return { path, bytes: page.length, snapshots, omitted };
  },

  print: ({ path, bytes, snapshots }, { line, counted, size }) =>
    `Wrote ${line(path)}: ${counted(snapshots, "snapshot")}, ${size(bytes)}.`,
});

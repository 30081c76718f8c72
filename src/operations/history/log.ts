import * as z from "zod/mini";
import { operation } from "../operation.js";
import { label } from "../schemas.js";
import listSnapshots from "./list-snapshots.js";

export default operation({
  summary: "Show a label's history: time, origin, message, files and lines changed.",
  effect: "read",
  faces: ["library"],
  args: z.extend(z.omit(listSnapshots.args, { lines: true }), { label: label() }),
  result: listSnapshots.result,
  words: ["name"],
  examples: [{ limit: 10 }, { name: "MEMORY.md" }, { since: "tuesday" }],

  // Without a label, list_snapshots lists them all. An empty one means the default label.
  run: (args, context) => listSnapshots.run({ ...args, label: args.label ?? "", lines: true }, context),

  print(history, terminal, { name }) {
    const entries = history.map(({ snapshot_id, created_at, pinned, pin_reason, origin, message, changes, lines }) => {
      const changed = changes ? terminal.changes(changes) : [];
      const title = [
        terminal.paint("yellow", terminal.id(snapshot_id)),
        terminal.time(created_at),
        changes && terminal.counted(changed.length, "file"),
        lines && `${terminal.paint("green", `+${lines.added}`)} ${terminal.paint("red", `-${lines.removed}`)}`,
        lines && name && `in ${terminal.line(name)}`,
        origin && terminal.paint("dim", terminal.origin(origin)),
        pinned && terminal.paint("cyan", pin_reason ? `pinned: ${terminal.line(pin_reason)}` : "pinned"),
      ];
      return [
        title.filter(Boolean).join("  "),
        ...(message ? [`  ${terminal.line(message)}`] : []),
        ...terminal.firstFew(changed),
      ];
    });
    return entries.map((lines) => lines.join("\n")).join("\n\n") || "No snapshots.";
  },
});

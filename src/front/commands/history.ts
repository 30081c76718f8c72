import { answer } from "../../operations/run.js";
import { ACTIONS } from "../../operations/table.js";
import { actionCommand } from "../cli/action-command.js";
import type { Command, Invocation } from "./define.js";

/** Without a label, `list_snapshots` lists them all. An empty one means the default label. */
const oneLabel = ({ flags }: Invocation): string => String(flags.label ?? "");

export function logCommand(): Command {
  const list = actionCommand("list_snapshots", ACTIONS.list_snapshots, ["name"]);
  const { label: _, lines: __, ...flags } = list.flags;
  return {
    ...list,
    summary: "Show a label's history: time, message, files and lines changed.",
    flags: { label: { type: "string", value: "NAME", description: "Which memory." }, ...flags },
    examples: ["log --limit 10", "log MEMORY.md"],
    load: async () => {
      const { run } = await list.load();
      return {
        run: (invocation) =>
          run({ ...invocation, flags: { ...invocation.flags, label: oneLabel(invocation), lines: true } }),
      };
    },
  };
}

/** Adds the old plugin's `restore --list`. */
export function withList(restore: Command): Command {
  return {
    ...restore,
    flags: { ...restore.flags, list: { type: "boolean", description: "List the label's snapshots instead." } },
    load: async () => {
      const { run } = await restore.load();
      return {
        run: (invocation) => {
          const { flags, options, contextOptions } = invocation;
          if (flags.list)
            return answer({ action: "list_snapshots", label: oneLabel(invocation) }, options, contextOptions);
          return run(invocation);
        },
      };
    },
  };
}

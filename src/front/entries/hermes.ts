// `colony-memory-hermes`: the same command line, with the habits of the Python plugin of that name.
import { TEXT_EXTENSIONS } from "../../files/names.js";
import { runCommandLine } from "../cli/run.js";
import { start } from "../start.js";

start((words) =>
  runCommandLine(words, {
    name: "colony-memory-hermes",
    defaults: (command, { documents, from, to, missing }) => ({
      extensions: from || (command === "backup" && !documents) ? TEXT_EXTENSIONS : undefined,
      "skip-empty": true,
      overwrite: to !== undefined && !missing,
    }),
    abbreviated: ["from", "label", "prune-keep", "to", "snapshot-id", "no-verify", "list"],
    indentedJson: true,
  }),
);

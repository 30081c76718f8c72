import * as z from "zod/mini";
import { invalidArguments } from "../../errors.js";
import { refuseWithout } from "../arguments.js";
import { operation } from "../operation.js";
import { label, option } from "../schemas.js";
import { planInit } from "./init/plan.js";
import { carryOut, undo } from "./init/protect.js";
import { planned, printResult, result } from "./init/result.js";

export default operation({
  summary: "Protect every agent on this machine, or bring them all back on a new one.",
  effect: "destroy",
  // It changes the runtimes' set-up, so only a person may ask for it.
  faces: [],
  args: z.strictObject({
    yes: option(z.boolean(), "Ask nothing. Needed where there is no terminal."),
    add: option(z.string().check(z.minLength(1)), "Also protect this folder.", { value: "FOLDER" }),
    label: label("The label of the added folder. Default: its name."),
    heartbeat: option(z.string(), "Request it after each good run of the timer, and URL/fail after a bad one.", {
      value: "URL",
    }),
    timer: option(z.boolean(), "Install the hourly timer.", { onByDefault: true }),
    hooks: option(z.boolean(), "Install the runtimes' hooks.", { onByDefault: true }),
    dry_run: option(z.boolean(), "Tell what would be done, and change nothing."),
    undo: option(z.boolean(), "Remove the hooks and the timer. Data, secret and settings stay."),
  }),
  result,
  examples: [{}, { yes: true, add: "~/notes", label: "notes" }, { undo: true }],

  async run(args, context) {
    if (!args.add) refuseWithout("add", args, ["label"]);
    if (args.undo && (args.add || args.heartbeat !== undefined || args.hooks === false || args.timer === false))
      throw invalidArguments("--undo removes all hooks and the timer, and cannot be narrowed or change a setting.");
    if (args.undo) return undo(context, args.dry_run === true);
    const asks = !args.yes && !args.dry_run;
    if (asks && context.piped)
      throw invalidArguments("There is no terminal to ask at. Pass --yes to go on without asking.");
    const dialogue = asks ? await import("../../agents/dialogue.js") : undefined;
    const plan = await planInit(args, context, dialogue);
    if (args.dry_run) return { ...planned(plan), dry_run: true };
    await dialogue?.confirm(plan.sources.length > 0 ? "Protect these?" : "Go on with no source?");
    dialogue?.end();
    return carryOut(plan, context);
  },

  print: printResult,
  failed: ({ problems }) => problems.length > 0,
});

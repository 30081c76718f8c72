import { type Answer, asColonyMemoryError, type ErrorBody, type Warning } from "../../errors.js";
import type { JsonObject } from "../../format/json.js";
import type { Operation } from "../../operations/operation.js";
import { inertLine, inertText } from "../../text/inert.js";
import { printJsonLine } from "../json-line.js";
import { isTerminal, STDERR, STDOUT, writeAll } from "../stdio.js";

/** What was asked, as far as it is known. */
export interface View {
  json: boolean;
  /** Whether or not the output is a terminal. */
  indentedJson?: boolean;
  operation?: Operation;
  args?: JsonObject;
}

/** The result goes to stdout, and nothing else does, so that a failure is never taken for one. Returns the exit code. */
export async function printAnswer(reply: Answer, view: View): Promise<number> {
  const error =
    reply.status === "error"
      ? reply.error
      : await printResult(reply.result ?? null, view).catch((failure: unknown) =>
          asColonyMemoryError(failure).toJSON(),
        );
  for (const warning of reply.warnings ?? []) await tell("warning", warning, view);
  if (error) await tell("error", error, view);
  return Number(Boolean(error || (reply.status === "ok" && view.operation?.failed?.(reply.result))));
}

async function printResult(result: unknown, view: View): Promise<undefined> {
  const output = view.operation?.output?.(result);
  if (output) writeAll(STDOUT, isTerminal(STDOUT) ? inertText(String(output.stdout)) : output.stdout);
  else if (isTerminal(STDOUT) || view.indentedJson) writeAll(STDOUT, `${await resultText(result, view)}\n`);
  else printJsonLine(result, 2);
  if (output?.stderr) writeAll(STDERR, output.stderr);
}

async function resultText(result: unknown, { json, indentedJson, operation, args = {} }: View): Promise<string> {
  if (!isTerminal(STDOUT)) return JSON.stringify(result, null, 2);
  if (json || indentedJson) return inertText(JSON.stringify(result, null, 2));
  const { terminal } = await import("../../local/terminal.js");
  if (operation?.print) return operation.print(result, terminal, args);
  return terminal.any(result) + (args.dry_run ? "\nThis was a dry run: nothing changed." : "");
}

async function tell(kind: "warning" | "error", note: Warning | ErrorBody, { json }: View): Promise<void> {
  if (json) return writeAll(STDERR, `${inertText(JSON.stringify({ [kind]: note }))}\n`);
  let title = `${kind} ${inertLine(note.code)}:`;
  if (isTerminal(STDERR))
    title = (await import("../../local/terminal.js")).paint(kind === "error" ? "red" : "yellow", title, process.stderr);
  writeAll(STDERR, `${title} ${inertLine(note.message)}\n`);
}

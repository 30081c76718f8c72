import { isatty } from "node:tty";
import { type ErrorBody, fileError } from "../../errors.js";
import type { Answer } from "../../operations/run.js";
import { STDERR, STDOUT, writeAll } from "../stdio.js";
import type { Flags } from "./flags.js";
import { render } from "./render.js";
import { inertLine, inertText, paint } from "./terminal.js";

export interface View {
  command: string;
  flags: Flags;
  indentedJson?: boolean;
}

/** The result goes to stdout, and nothing else does, so that a failure is never taken for one. Returns the exit code. */
export function printAnswer(reply: Answer, view: View): number {
  const error = reply.status === "ok" ? printResult(reply.result ?? null, view) : reply.error;
  const report = (kind: "warning" | "error", note: { code: string; message: string }): void => {
    const title = paint(kind === "error" ? "red" : "yellow", `${kind} ${inertLine(note.code)}:`, STDERR);
    const line = view.flags.json ? inertText(JSON.stringify({ [kind]: note })) : `${title} ${inertLine(note.message)}`;
    writeAll(STDERR, `${line}\n`);
  };
  for (const warning of reply.warnings ?? []) report("warning", warning);
  if (error) report("error", error);
  return error ? 1 : 0;
}

function printResult(result: unknown, view: View): ErrorBody | undefined {
  const text = resultText(result, view);
  try {
    writeAll(STDOUT, `${text}\n`);
    return undefined;
  } catch (error) {
    return fileError("write", "stdout", error).toJSON();
  }
}

function resultText(result: unknown, { command, flags, indentedJson }: View): string {
  if (!isatty(STDOUT)) return JSON.stringify(result, null, indentedJson ? 2 : undefined);
  return flags.json || indentedJson ? inertText(JSON.stringify(result, null, 2)) : render(command, result, flags);
}

import type * as z from "zod/mini";
import { type Options, VARIABLES } from "../config/settings.js";
import { ColonyMemoryError, quote, type Warning } from "../errors.js";
import { isObject } from "../format/json.js";
import { invalidArguments } from "../operations/arguments.js";
import type { ResultOf } from "../operations/define.js";
import { type Answer, answer, answerTo } from "../operations/run.js";
import { type ACTIONS, type ActionName, allActions } from "../operations/table.js";
import { didYouMean } from "../text/suggest.js";
import type { Vault } from "../vault/port.js";

export type { Answer };

export interface ClientOptions extends Omit<Options, "vault"> {
  /** As in COLONY_MEMORY_VAULT, or a back end of your own, which stays yours to close. */
  vault?: string | Vault;
  /** Hears the warnings of every method. Default: `process.emitWarning`. */
  onWarning?: (warning: Warning) => void;
}

export type Arguments<Name extends ActionName> = z.input<ReturnType<(typeof ACTIONS)[Name]["args"]>>;
export type Result<Name extends ActionName> = ResultOf<(typeof ACTIONS)[Name]>;

type Method<Name extends ActionName> =
  Record<never, never> extends Arguments<Name>
    ? (args?: Arguments<Name>) => Promise<Result<Name>>
    : (args: Arguments<Name>) => Promise<Result<Name>>;

/** Where one argument decides the shape of the result, a call with it has that shape. */
type Narrowed<Name extends ActionName, Given, Shape> = (
  args: Arguments<Name> & Given,
) => Promise<Extract<Result<Name>, Shape>>;

interface Overloads {
  restore: Narrowed<"restore", { to: string }, { written: string[] }> &
    ((args?: Arguments<"restore"> & { to?: undefined }) => Promise<Record<string, string>>);
  memory_write: Narrowed<"memory_write", { items: unknown[] }, unknown[]> &
    Narrowed<"memory_write", { value: string }, { key: string }>;
  memory_recall: Narrowed<"memory_recall", { query: string }, unknown[]> &
    Narrowed<"memory_recall", { key: string }, { key: string }>;
}

type CamelCase<Name> = Name extends `${infer Head}_${infer Rest}` ? `${Head}${Capitalize<CamelCase<Rest>>}` : Name;

/** A method for each action, as `listSnapshots` and as `list_snapshots`. It throws a `ColonyMemoryError`. */
export type Client = {
  [Name in ActionName as Name | CamelCase<Name>]: (Name extends keyof Overloads ? Overloads[Name] : unknown) &
    Method<Name>;
} & {
  /** Takes a request as stdin does, and gives the envelope, warnings included. Never throws. */
  request(request: unknown): Promise<Answer>;
};

/** Reads no variable. Each call opens and closes its own connections, so a client needs no closing. */
export function createClient({ vault, onWarning = emitWarning, ...settings }: ClientOptions = {}): Client {
  checkNames(settings);
  const [options, contextOptions] = typeof vault === "object" ? [settings, { vault }] : [{ ...settings, vault }, {}];
  const request = (given: unknown): Promise<Answer> => answer(given, options, contextOptions);
  const call = async (action: ActionName, args: unknown = {}): Promise<unknown> => {
    if (!isObject(args)) throw invalidArguments(`${action} takes one object of its arguments.`);
    const reply = await answerTo(action, args, options, contextOptions);
    for (const warning of reply.warnings ?? []) onWarning(warning);
    if (reply.status === "ok") return reply.result;
    const { code, message, retryable, retry_after: retryAfter } = reply.error;
    throw new ColonyMemoryError(code as ColonyMemoryError["code"], message, { retryable, retryAfter });
  };
  const methods = allActions().flatMap(([name]) =>
    [name, camelCase(name)].map((spelling) => [spelling, (args: unknown) => call(name, args)]),
  );
  return { ...Object.fromEntries(methods), request };
}

/** A misspelt `secret` would otherwise mean backups in plain text. */
function checkNames(settings: object): void {
  const known = Object.keys(VARIABLES);
  const stranger = Object.keys(settings).find((name) => !known.includes(name));
  if (stranger === undefined) return;
  throw new ColonyMemoryError("INVALID_CONFIG", `There is no option ${quote(stranger)}.${didYouMean(stranger, known)}`);
}

function camelCase(name: string): string {
  return name.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());
}

function emitWarning({ code, message }: Warning): void {
  process.emitWarning(message, { type: "ColonyMemoryWarning", code });
}

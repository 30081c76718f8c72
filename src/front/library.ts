import type * as z from "zod/mini";
import type { Options } from "../config/options.js";
import { OPTION_NAMES } from "../config/variables.js";
import { type Answer, ColonyMemoryError, invalidArguments, quote, type Warning } from "../errors.js";
import { freeModels } from "../facts/vector/loaded.js";
import { isObject } from "../format/json.js";
import { loadOperation, type NameOn, OPERATIONS, type OperationNamed } from "../operations/list.js";
import { answer, perform } from "../operations/run.js";
import { didYouMean } from "../text/suggest.js";
import type { Vault } from "../vault/port.js";

export type ActionName = NameOn<"request">;
type MethodName = NameOn<"request" | "library">;

export interface ClientOptions extends Omit<Options, "vault"> {
  /** As in COLONY_MEMORY_VAULT, or a back end of your own, which stays yours to close. */
  vault?: string | Vault;
  /** Hears the warnings of every method. Default: `process.emitWarning`. */
  onWarning?: (warning: Warning) => void;
}

export type Arguments<Name extends MethodName> = z.input<OperationNamed<Name>["args"]> &
  (Name extends ActionName ? { brief?: boolean; part?: string } : unknown);
export type Result<Name extends MethodName> = z.output<OperationNamed<Name>["result"]>;

type Method<Name extends MethodName> =
  Record<never, never> extends Arguments<Name>
    ? (args?: Arguments<Name>) => Promise<Result<Name>>
    : (args: Arguments<Name>) => Promise<Result<Name>>;

/** Where one argument decides the shape of the result, a call with it has that shape. */
type Narrowed<Name extends MethodName, Given, Shape> = (
  args: Arguments<Name> & Given,
) => Promise<Extract<Result<Name>, Shape>>;

interface Overloads {
  restore: Narrowed<"restore", { to: string }, { written: string[] }> &
    ((args?: Arguments<"restore"> & { to?: undefined }) => Promise<Record<string, string>>);
  memory_write: Narrowed<"memory_write", { items: unknown[] }, unknown[]> &
    Narrowed<"memory_write", { value: string }, { key: string }>;
  memory_forget: Narrowed<"memory_forget", { key: string }, { key: string }> &
    Narrowed<"memory_forget", { source: string }, { source: string }>;
  memory_recall: ((
    args: Arguments<"memory_recall"> & { query: string; files?: false },
  ) => Promise<Extract<Extract<Result<"memory_recall">, unknown[]>[number], { key: string }>[]>) &
    Narrowed<"memory_recall", { query: string }, unknown[]> &
    Narrowed<"memory_recall", { key: string }, { key: string }>;
}

type CamelCase<Name> = Name extends `${infer Head}_${infer Rest}` ? `${Head}${Capitalize<CamelCase<Rest>>}` : Name;

/** A method for each action and most commands, as `listSnapshots` and as `list_snapshots`. It throws a `ColonyMemoryError`. */
export type Client = {
  [Name in MethodName as Name | CamelCase<Name>]: (Name extends keyof Overloads ? Overloads[Name] : unknown) &
    Method<Name>;
} & {
  /** Takes a request as stdin does, and gives the envelope, warnings included. Never throws. */
  request(request: unknown): Promise<Answer>;
  /** Frees the embedding model, once the calls that use it have ended. A later call loads it again. */
  close(): Promise<void>;
};

/** Reads no variable. Each call opens and closes its own connections, and only the embedding model is kept. */
export function createClient({ vault, onWarning = emitWarning, ...settings }: ClientOptions = {}): Client {
  checkNames(settings);
  const [options, contextOptions] = typeof vault === "object" ? [settings, { vault }] : [{ ...settings, vault }, {}];
  const request = (given: unknown): Promise<Answer> => answer(given, options, contextOptions);
  const call = async (name: string, args: unknown = {}): Promise<unknown> => {
    if (!isObject(args)) throw invalidArguments(`${name} takes one object of its arguments.`);
    const operation = await loadOperation(name);
    if (!operation?.faces.length) throw new ColonyMemoryError("UNKNOWN_ACTION", `${name} is only a command.`);
    const reply = await perform(name, operation, args, options, contextOptions);
    for (const warning of reply.warnings ?? []) onWarning(warning);
    if (reply.status === "ok") return reply.result;
    const { code, message, retryable, retry_after: retryAfter } = reply.error;
    throw new ColonyMemoryError(code as ColonyMemoryError["code"], message, { retryable, retryAfter });
  };
  const methods = Object.keys(OPERATIONS).flatMap((name) =>
    [name, camelCase(name)].map((spelling) => [spelling, (args: unknown) => call(name, args)]),
  );
  return { ...Object.fromEntries(methods), request, close: freeModels };
}

/** A misspelt `secret` would otherwise mean backups in plain text. */
function checkNames(settings: object): void {
  const known: string[] = [...OPTION_NAMES, "sources"];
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

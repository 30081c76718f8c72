// What `init` shows and asks on a terminal. It draws on stderr, so that the result can still be piped.
import * as prompts from "@clack/prompts";
import type { Options } from "../../config/options.js";
import { expandPath } from "../../config/paths.js";
import { bucketOf } from "../../config/vault-target.js";
import { invalidArguments } from "../../errors.js";
import { inertLine } from "../../text/inert.js";

const ON = { output: process.stderr };

async function answered<T>(asking: Promise<T | symbol>): Promise<T> {
  const answer = await asking;
  if (typeof answer !== "symbol") return answer;
  throw stopped();
}

function stopped(): Error {
  prompts.cancel("Stopped.", ON);
  return invalidArguments("init was stopped, and has changed nothing. Run it again when you like.");
}

const required = (text: string | undefined): string | undefined => (text?.trim() ? undefined : "This is needed.");
const text = async (message: string, placeholder: string, validate = required): Promise<string> =>
  (await answered<string>(prompts.text({ message, placeholder, validate, ...ON })))?.trim() ?? "";
const hidden = async (message: string): Promise<string> =>
  (await answered<string>(prompts.password({ message, validate: required, ...ON }))).trim();

export function begin(found: string[]): void {
  prompts.intro("colony-memory init", ON);
  show("On this machine", found);
}

export function show(title: string, lines: string[]): void {
  if (lines.length > 0) prompts.log.step([title, ...lines].map(inertLine).join("\n"), ON);
}

export function warn(line: string): void {
  prompts.log.warn(inertLine(line), ON);
}

/** Asks only for what the settings lack. */
export async function askVault(given: Options): Promise<Options> {
  const vault = given.vault || (given.apiKey ? "colony" : await chooseVault());
  if (vault === "colony" && !given.apiKey) return { vault, apiKey: await hidden("Your Colony API key") };
  if (!bucketOf(vault) || given.s3AccessKeyId || given.awsAccessKeyId) return { vault };
  const optional = (): undefined => undefined;
  return {
    vault,
    s3EndpointUrl: (await text("The server's URL. Leave it empty for AWS", "https://…", optional)) || undefined,
    s3Region: (await text("The region. Leave it empty for us-east-1", "us-east-1", optional)) || undefined,
    s3AccessKeyId: await text("The access key's id", ""),
    s3SecretAccessKey: await hidden("Its secret"),
  };
}

async function chooseVault(): Promise<string> {
  const options = [
    { value: "colony", label: "The Colony", hint: "10 MB, with an API key" },
    { value: "s3", label: "An S3 bucket", hint: "AWS, R2, B2, MinIO…" },
    { value: "folder", label: "A folder", hint: "on another disk, or one that is synced elsewhere" },
    { value: "local", label: "This machine", hint: "undoes bad edits, but dies with this disk" },
  ];
  const kind = await answered<string>(prompts.select({ message: "Where is the memory to be kept?", options, ...ON }));
  if (kind === "folder") return expandPath(await text("Which folder?", "/mnt/backup/memory"));
  if (kind !== "s3") return kind;
  return text("Which bucket?", "s3://bucket/prefix", (url) =>
    bucketOf(url) ? undefined : "Write s3://bucket/prefix.",
  );
}

export async function askSecret(): Promise<Options> {
  const given = await hidden("This vault is encrypted. Paste its secret, or the path of your recovery sheet");
  const isSecret = given.includes("AGE-SECRET-KEY-");
  return { secret: isSecret ? given : undefined, secretFile: isSecret ? undefined : given };
}

export async function confirm(message: string): Promise<void> {
  if (!(await answered<boolean>(prompts.confirm({ message, ...ON })))) throw stopped();
  prompts.outro("Syncing, then restoring from the vault to compare.", ON);
}

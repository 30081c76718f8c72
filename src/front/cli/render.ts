import type { WriteOutcome } from "../../files/write-folder.js";
import type { Changes } from "../../format/documents.js";
import type { ResultOf } from "../../operations/define.js";
import type { backup, diff, listSnapshots, search } from "../../operations/document-table.js";
import type { status } from "../../operations/snapshot-table.js";
import type { Flags } from "./flags.js";
import { renderAny } from "./render-any.js";
import { inertLine, inertText, paint, shortened, table } from "./terminal.js";

type History = ResultOf<typeof listSnapshots>;

const MAX_LISTED_NAMES = 20;
const SIGNS = { added: ["+", "green"], modified: ["~", "yellow"], removed: ["-", "red"] } as const;

const RENDERERS = new Map<string, (result: never, flags: Flags) => string>([
  ["backup", renderBackup],
  ["restore", renderRestore],
  ["list-snapshots", renderList],
  ["log", renderLog],
  ["diff", renderDiff],
  ["search", renderSearch],
  ["status", renderStatus],
  [
    "prune",
    (count: number, flags) => `${flags["dry-run"] ? "Would delete" : "Deleted"} ${counted(count, "snapshot")}.`,
  ],
  ["delete-snapshot", () => "The snapshot is gone."],
]);

/** A command's result for a person at a terminal. */
export function render(command: string, result: unknown, flags: Flags): string {
  const renderer = RENDERERS.get(command);
  if (renderer) return renderer(result as never, flags);
  return renderAny(result) + (flags["dry-run"] ? "\nThis was a dry run: nothing changed." : "");
}

function renderBackup(result: ResultOf<typeof backup>): string {
  const { snapshot_id, label, doc_names, byte_size, changes, excluded = [] } = result;
  const what = `${counted(doc_names.length, "file")}, ${size(byte_size)}, label ${label}`;
  const stored = result.dry_run ? `Would store ${what}.` : `Stored ${snapshot_id}: ${what}.`;
  return [
    inertLine(result.unchanged ? `Nothing changed since ${snapshot_id}: ${what}.` : stored),
    ...firstFew(changeLines(changes)),
    ...(excluded.length > 0 ? [paint("dim", `Left out: ${firstFew(excluded.map(inertLine)).join(", ")}`)] : []),
  ].join("\n");
}

function renderRestore(result: never, flags: Flags): string {
  if (flags.list) return renderList(result);
  if (flags.to === undefined) {
    const documents = Object.entries<string>(result);
    const shown = ([name, text]: [string, string]) =>
      `${paint("cyan", `==> ${inertLine(name)} <==`)}\n${inertText(text)}`;
    return documents.map(shown).join("\n").trimEnd();
  }
  const { written, unchanged, conflicts, snapshot_id }: WriteOutcome & { snapshot_id: string } = result;
  const verb = flags["dry-run"] ? "Would write" : "Wrote";
  return [
    `${verb} ${counted(written.length, "file")} from ${inertLine(snapshot_id)}; ${unchanged.length} unchanged.`,
    ...firstFew(written.map((name) => `  ${inertLine(name)}`)),
    ...conflicts.map((name) => paint("red", `  ${inertLine(name)} differs, and needs --overwrite`)),
  ].join("\n");
}

function renderList(history: History): string {
  if (history.length === 0) return "No snapshots.";
  const rows = history.map((info) => {
    const marks = (["pinned", "signed", "encrypted"] as const).filter((mark) => info[mark]);
    const { snapshot_id, created_at, label, doc_names, byte_size, message } = info;
    const cells = [
      snapshot_id,
      localTime(created_at),
      label,
      String(doc_names.length),
      size(byte_size),
      marks.join(" "),
    ];
    return [...cells, message ?? ""].map((cell) => shortened(inertLine(cell), 60));
  });
  return table(rows, ["snapshot", "time", "label", "files", "size", "state", "message"]);
}

function renderLog(history: History): string {
  const entries = history.map(({ snapshot_id, created_at, pinned, message, changes, lines }) => {
    const changed = changes ? changeLines(changes) : [];
    const title = [
      paint("yellow", inertLine(snapshot_id)),
      inertLine(localTime(created_at)),
      changes && counted(changed.length, "file"),
      lines && `${paint("green", `+${lines.added}`)} ${paint("red", `-${lines.removed}`)}`,
      pinned && paint("cyan", "pinned"),
    ];
    return [title.filter(Boolean).join("  "), ...(message ? [`  ${inertLine(message)}`] : []), ...firstFew(changed)];
  });
  return entries.map((lines) => lines.join("\n")).join("\n\n") || "No snapshots.";
}

function renderDiff({ patch, added, modified, removed }: ResultOf<typeof diff>): string {
  if (patch === "") return changeLines({ added, modified, removed }).join("\n") || "No differences.";
  let inHeader = false;
  const coloured = (line: string): string => {
    if (line.startsWith("diff ") || line.startsWith("@@")) inHeader = line.startsWith("diff ");
    const colour = inHeader ? "bold" : ({ "@": "cyan", "+": "green", "-": "red" } as const)[line.charAt(0)];
    return colour ? paint(colour, line) : line;
  };
  return inertText(patch).replace(/\n$/, "").split("\n").map(coloured).join("\n");
}

function renderSearch(hits: ResultOf<typeof search>, flags: Flags): string {
  const lines = hits.map(({ name, line, excerpt, removed, snapshot_id }) => {
    const gone = removed ? paint("yellow", `  removed; last in ${inertLine(snapshot_id)}`) : "";
    return `${paint("cyan", `${inertLine(name)}:${line}`)}${gone}\n  ${inertLine(excerpt)}`;
  });
  return lines.join("\n") || `Nothing found.${flags.history ? "" : " --history also searches text that was removed."}`;
}

function renderStatus({ used_bytes, quota_bytes, file_count, labels }: ResultOf<typeof status>): string {
  const quota = quota_bytes === null ? "; no quota" : ` of ${size(quota_bytes)}`;
  const usage = `${counted(file_count, "file")}, ${size(used_bytes)} used${quota}.`;
  return labels?.length ? `${usage}\n\n${renderAny(labels)}` : usage;
}

function changeLines(changes: Changes): string[] {
  return (["added", "modified", "removed"] as const).flatMap((kind) => {
    const [sign, colour] = SIGNS[kind];
    return changes[kind].map((name) => paint(colour, `  ${sign} ${inertLine(name)}`));
  });
}

function firstFew(lines: string[]): string[] {
  const more = lines.length - MAX_LISTED_NAMES;
  return more > 1 ? [...lines.slice(0, MAX_LISTED_NAMES), `  and ${more} more`] : lines;
}

function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

function size(bytes: number): string {
  if (bytes < 1024) return `${bytes} B`;
  return bytes < 1024 ** 2 ? `${(bytes / 1024).toFixed(1)} KB` : `${(bytes / 1024 ** 2).toFixed(1)} MB`;
}

/** In the form and the zone in which `--at` reads it back. */
function localTime(iso: string): string {
  const time = new Date(iso);
  const shifted = new Date(time.getTime() - time.getTimezoneOffset() * 60_000);
  return shifted.toJSON()?.slice(0, 19).replace("T", " ") ?? iso;
}

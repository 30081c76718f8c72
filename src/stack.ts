import { readFileSync } from "node:fs";

const MAX_PLACES = 4;
const FRAME = /^ +at (?:async )?(?:.*? \()?(.+):(\d+):(\d+)\)?$/gm;

/** Where an error was thrown and what called that, as places in the source. Node's own frames are left out. */
export function placesOf({ stack = "", message }: Error): string[] {
  // The message may quote data that looks like a frame.
  const frames = [...stack.replace(message, "").matchAll(FRAME)].filter(([, file]) => !file?.startsWith("node:"));
  return frames.slice(0, MAX_PLACES).map(([, file = "", line, column]) => {
    return withinPackage(inSource(file, Number(line), Number(column)) ?? `${file}:${line}:${column}`);
  });
}

/** The folders above a package may hold the user's name. */
function withinPackage(place: string): string {
  const parts = place.split(/[/\\]/);
  const [installed, source] = [parts.lastIndexOf("node_modules"), parts.lastIndexOf("src")];
  if (installed !== -1) return parts.slice(installed + 1).join("/");
  return parts.slice(source === -1 ? -1 : source).join("/");
}

/** Only a failure pays for reading a source map. */
function inSource(file: string, line: number, column: number): string | undefined {
  try {
    const { SourceMap } = process.getBuiltinModule("node:module");
    const map = readFileSync(file.startsWith("file:") ? new URL(`${file}.map`) : `${file}.map`, "utf8");
    const entry = new SourceMap(JSON.parse(map)).findEntry(line - 1, column - 1);
    if (!("originalSource" in entry)) return undefined;
    return `${entry.originalSource}:${entry.originalLine + 1}:${entry.originalColumn + 1}`;
  } catch {
    return undefined;
  }
}

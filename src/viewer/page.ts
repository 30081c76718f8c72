// The page as a file.
import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { createGzip } from "node:zlib";
import { invalidArguments, onFile, quote } from "../errors.js";
import { writePrivateFile } from "../local/private-file.js";
import { base64Between } from "../text/binary-form.js";
import { stringsOf } from "../text/utf8.js";
import type { Collected } from "./collect.js";

const PIECE_LENGTH = 100_000;
const OPENERS: Partial<Record<NodeJS.Platform, string>> = { darwin: "open", win32: "explorer.exe" };

const allowed = (source: string): string => `'sha256-${createHash("sha256").update(source).digest("base64")}'`;

/** One HTML file. Stored text enters it only as base64, so none of it is ever parsed as markup. */
export async function pageOf(data: Collected): Promise<Buffer> {
  const { SCRIPT, STYLE } = await import("./assets.js");
  const packed = Buffer.concat(
    await Readable.from(jsonOf(data))
      .pipe(createGzip({ level: 1 }))
      .toArray(),
  );
  const policy = [
    "default-src 'none'",
    `script-src ${allowed(SCRIPT)}`,
    `style-src ${allowed(STYLE)}`,
    "img-src data:",
    "base-uri 'none'",
    "form-action 'none'",
    "require-trusted-types-for 'script'",
  ];
  const head = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy.join("; ")}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>colony-memory</title>
<style>${STYLE}</style>
</head>
<body>
<noscript>This page needs JavaScript. It makes no request.</noscript>
<script type="application/gzip" id="data">`;
  const foot = `</script>
<script>${SCRIPT}</script>
</body>
</html>
`;
  return base64Between(head, packed, foot);
}

/** In pieces, so that no second copy of the memory is held. */
function* jsonOf({ files, ...rest }: Collected): Generator<string> {
  let piece = `${JSON.stringify(rest).slice(0, -1)},"files":[`;
  for (const [index, [name, text]] of files.entries()) {
    piece += `${index > 0 ? "," : ""}[${JSON.stringify(name)},"`;
    for (const part of stringsOf(text)) {
      piece += JSON.stringify(part).slice(1, -1);
      if (piece.length < PIECE_LENGTH) continue;
      yield piece;
      piece = "";
    }
    piece += '"]';
  }
  yield `${piece}]}`;
}

/** Where a label's page goes unless the user names a place. Each takes the place of the last, and `purge` removes it. */
export function defaultPagePath(dataDir: string, label: string): string {
  return join(dataDir, "views", `${label}.html`);
}

export function removeDefaultPage(dataDir: string, label: string): void {
  const path = defaultPagePath(dataDir, label);
  onFile("remove", path, () => rmSync(path, { force: true }));
}

export function writePage(path: string, page: Buffer): void {
  onFile("write", path, () => {
    const existing = statSync(path, { throwIfNoEntry: false });
    if (existing && !(existing.isFile() && (existing.size === 0 || /\.html?$/i.test(path)))) {
      throw invalidArguments(`${quote(path)} exists, and is not a page. Give out a name that ends in .html.`);
    }
    writePrivateFile(path, page);
  });
}

/** A machine without a browser is no fault: the path is printed too. */
export function openInBrowser(path: string): void {
  const opener = spawn(OPENERS[process.platform] ?? "xdg-open", [path], { detached: true, stdio: "ignore" });
  opener.on("error", () => undefined).unref();
}

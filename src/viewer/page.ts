import { createHash } from "node:crypto";
import { gzipSync } from "node:zlib";
import { SCRIPT, STYLE } from "./assets.js";
import type { PageData } from "./data.js";

const allowed = (source: string): string => `'sha256-${createHash("sha256").update(source).digest("base64")}'`;

/** One HTML file. Stored text enters it only as base64, so none of it is ever parsed as markup. */
export function pageOf(data: PageData): string {
  const policy = [
    "default-src 'none'",
    `script-src ${allowed(SCRIPT)}`,
    `style-src ${allowed(STYLE)}`,
    "img-src data:",
    "base-uri 'none'",
    "form-action 'none'",
    "require-trusted-types-for 'script'",
  ];
  return `<!doctype html>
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
<script type="application/gzip" id="data">${gzipSync(JSON.stringify(data), { level: 1 }).toString("base64")}</script>
<script>${SCRIPT}</script>
</body>
</html>
`;
}

// The files that a runtime writes at its first start. They are not memory until somebody edits them.
import { shortHash } from "../crypto/hash.js";
import type { Text } from "../text/text.js";

/** By base name: the start of the SHA-256 of the trimmed text, with Unix line endings. */
const TEMPLATES = new Map([
  // OpenClaw 2026.9
  ["AGENTS.md", ["0baf6e9b9f399a7ce5f38ad34a0cab96"]],
  ["BOOTSTRAP.md", ["7eea68056631e053f1196bc1b2e3829e"]],
  ["IDENTITY.md", ["2ccaf369c813a70df90a7e2f83800b48"]],
  ["USER.md", ["f0d3a7f599d4d917a78b25e7eee91e46"]],
  // OpenClaw's, then that of Hermes 0.19 and the two of its older installers
  [
    "SOUL.md",
    [
      "48d7e911d1addb62dee28ff995698d8f",
      "2765a846e1bb371d78d3b93b403dfb0f",
      "82fa3438d86f8b95c6e96be89d853c8b",
      "6bc146a50e8fe3bd555e89a77e93af1f",
    ],
  ],
  // Codex 0.177
  ["instructions.md", ["c2141fb5d358c05f0d6d2b8b1aaede17"]],
  ["raw_memories.md", ["7d61ecd9f78dcc168e4166864c471d6c", "7fdd7ca1a4b4f3f9ed17677f4cb5bf86"]],
]);
const LARGEST_TEMPLATE = 16_384;
/** Codex makes it anew from the other files, whatever it holds. */
const SCRATCH = "phase2_workspace_diff.md";
const OPENCLAW_SEEDS = ["AGENTS.md", "BOOTSTRAP.md", "HEARTBEAT.md", "IDENTITY.md", "SOUL.md", "TOOLS.md", "USER.md"];

/** Certain: nothing is lost if the file is overwritten. */
export function isTemplate(name: string, text: Text | string): boolean {
  const baseName = name.slice(name.lastIndexOf("/") + 1);
  if (baseName === SCRATCH) return true;
  const hashes = TEMPLATES.get(baseName);
  if (!hashes || (typeof text === "string" ? text.length : text.size) > LARGEST_TEMPLATE) return false;
  return hashes.includes(shortHash(text.toString().replaceAll("\r\n", "\n").trim()));
}

/** Likely: a new workspace of any OpenClaw release. Its user may have edited a file, so keep what is replaced. */
export function isFirstRun(names: string[]): boolean {
  return names.includes("BOOTSTRAP.md") && names.every((name) => OPENCLAW_SEEDS.includes(name));
}

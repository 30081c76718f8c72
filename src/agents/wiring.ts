// A runtime's skill and hooks: putting them in place, looking at them, and taking the hooks away.

import { accessSync, constants, existsSync, realpathSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Source } from "../config/sources.js";
import { onFile } from "../errors.js";
import { replaceFiles } from "../files/replace-files.js";
import { writePrivateFile } from "../local/private-file.js";
import { placeFiles } from "./placement.js";
import type { Runtime } from "./runtimes/runtime.js";
import { withEntries, withoutEntries } from "./settings/edit.js";
import { runtimeOf } from "./sources.js";

/** One set-up of a runtime. Its sources share its hooks. */
export interface Host {
  runtime: Runtime;
  home: string;
}

export function hostsOf(sources: Source[]): Host[] {
  const hosts = sources.flatMap((source) => {
    const runtime = runtimeOf(source);
    return runtime ? [{ runtime, home: source.home ?? source.dir }] : [];
  });
  return [...new Map(hosts.map((host) => [`${host.runtime.name} ${host.home}`, host])).values()];
}

export function hooksOf({ runtime, home }: Host, launcher: string[]) {
  return { runtime: runtime.name, files: runtime.hookSettings(home, launcher).map(({ path }) => path) };
}

/** Returns what the user must still move out of its way. */
export function installSkill({ runtime, home }: Host): string[] {
  const { folder, files } = runtime.skill(home);
  const obstacles = runtime.obstacles?.(home, folder) ?? [];
  placeFiles(folder, files);
  return obstacles;
}

/** Every file is parsed before one is written, and the settings that name a plugin come after it. */
export function installHooks({ runtime, home }: Host, launcher: string[]): void {
  const edits = runtime.hookSettings(home, launcher).map((edit) => ({ path: edit.path, text: withEntries(edit) }));
  const plugin = runtime.hookPlugin?.(home);
  if (plugin) placeFiles(plugin.folder, plugin.files);
  for (const { path, text } of edits) if (text !== undefined) rewrite(path, text);
}

export function removeHooks({ runtime, home }: Host, launcher: string[]): void {
  for (const edit of runtime.hookSettings(home, launcher).filter(({ outlastsHooks }) => !outlastsHooks)) {
    const text = withoutEntries(edit);
    if (text !== undefined) rewrite(edit.path, text);
  }
  // Hermes's plugin offers the tools too.
  const plugin = runtime.hookPlugin?.(home);
  if (!plugin || plugin.folder === runtime.skill(home).folder) return;
  onFile("remove", plugin.folder, () => rmSync(plugin.folder, { recursive: true, force: true }));
}

/** The first file that should make a hook run, and does not. Throws if it does not parse. */
export function missingHook({ runtime, home }: Host, launcher: string[]): string | undefined {
  const plugin = runtime.hookPlugin?.(home);
  const lost =
    plugin && [...plugin.files.keys()].map((name) => join(plugin.folder, name)).find((path) => !existsSync(path));
  return lost ?? runtime.hookSettings(home, launcher).find((edit) => withEntries(edit) !== undefined)?.path;
}

/** All at once or not at all. A link stays a link, and the file keeps its owner and mode. */
function rewrite(path: string, text: string): void {
  onFile("write", path, () => {
    const existing = statSync(path, { throwIfNoEntry: false });
    if (!existing) return writePrivateFile(path, text, { durable: true });
    // A rename would get past a file that was made read-only on purpose.
    accessSync(path, constants.W_OK);
    replaceFiles([{ path: realpathSync(path), bytes: Buffer.from(text), existing }]);
  });
}

// The runtimes that are known, and the sources that they have on this machine.
import { existsSync } from "node:fs";
import type { Source } from "../config/sources.js";
import { ColonyMemoryError, quote } from "../errors.js";
import { type Layout, PLAIN_LAYOUT } from "../files/layout.js";
import { reduceLabel } from "../format/names.js";
import { claudeCode } from "./runtimes/claude-code.js";
import { codex } from "./runtimes/codex.js";
import { onPath } from "./runtimes/folders.js";
import { hermes } from "./runtimes/hermes.js";
import { openClaw } from "./runtimes/openclaw.js";
import type { Home, Part, Runtime } from "./runtimes/runtime.js";

export const RUNTIMES = new Map([hermes, openClaw, claudeCode, codex].map((runtime) => [runtime.name, runtime]));

export function runtimeOf({ runtime: name, label }: Source): Runtime | undefined {
  if (name === undefined) return undefined;
  const runtime = RUNTIMES.get(name);
  if (runtime) return runtime;
  // To take its whole folder would upload its credentials.
  const problem = `The source ${quote(label)} belongs to ${quote(name)}, which this release does not know.`;
  throw new ColonyMemoryError("INVALID_CONFIG", `${problem} Upgrade, or mend the saved settings.`);
}

/** A source as sync takes it. */
export function laidOut(source: Source): Source & { layout: Layout } {
  return { ...source, layout: runtimeOf(source)?.layout(source) ?? PLAIN_LAYOUT };
}

export function sourceIn(runtime: Runtime, { home, profile }: Home, { agent, part }: Part): Source {
  const label = reduceLabel([runtime.name, profile, agent, part].filter(Boolean).join("-"));
  return { label, runtime: runtime.name, dir: runtime.folderOf(home, { agent, part }), home, profile, agent, part };
}

export function findSources(): Source[] {
  const sources = [...RUNTIMES.values()].flatMap((runtime) =>
    homesOf(runtime).flatMap((home) =>
      [{}, ...(runtime.furtherParts?.(home.home) ?? [])].map((part) => sourceIn(runtime, home, part)),
    ),
  );
  return sources.filter(({ dir }, index) => sources.findIndex((other) => other.dir === dir) === index);
}

function homesOf(runtime: Runtime): Home[] {
  const active = runtime.activeHome();
  const isInUse =
    [active.home, runtime.folderOf(active.home, {})].some(existsSync) || onPath(runtime.command).length > 0;
  const others = (runtime.otherHomes?.() ?? []).filter(({ home }) => home !== active.home && existsSync(home));
  return [...(isInUse ? [active] : []), ...others].sort((left, right) => left.home.localeCompare(right.home));
}

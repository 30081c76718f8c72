import { expandPath } from "../config/paths.js";
import { impliedSource, type Source } from "../config/sources.js";
import type { Layout } from "../files/layout.js";
import { reduceLabel } from "../format/names.js";
import type { Context } from "./context.js";

export type SourceFolder = Source & { layout: Layout };

/**
 * The saved source that these paths stand for, unless another label is asked for. Its label holds only a part of its
 * folder, under names that suit any machine.
 */
export async function sourceAt(
  { settings, options }: Context,
  paths: string[] | undefined,
  label = options.label,
): Promise<SourceFolder | undefined> {
  const [path, another] = paths ?? [];
  if (path === undefined || another !== undefined || settings.sources.length === 0) return undefined;
  const source = impliedSource(settings.sources, expandPath(path));
  if (!source || (label && reduceLabel(label) !== source.label)) return undefined;
  return (await import("../agents/sources.js")).folderOf(source);
}

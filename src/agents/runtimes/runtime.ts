import type { Source } from "../../config/sources.js";
import type { Layout } from "../../files/layout.js";
import type { Placement } from "../placement.js";
import type { SettingsEdit } from "../settings/edit.js";

/** One set-up of a runtime. */
export interface Home {
  home: string;
  /** Absent for the usual one. */
  profile?: string;
}

/** Which folder of a home is meant. With neither member, its main one. */
export type Part = Pick<Source, "agent" | "part">;

/** All that is particular to one agent host. */
export interface Runtime {
  name: string;
  title: string;
  /** Its executable. */
  command: string;
  /** The home that it would use if it were started now. */
  activeHome(): Home;
  /** Those that may exist beside the active one. */
  otherHomes?(): Home[];
  /** Where that profile is, or would be. */
  homeOf(profile: string | undefined): string;
  /** The folders that a home may have beside its main one. */
  furtherParts?(home: string): Part[];
  folderOf(home: string, part: Part): string;
  layout(source: Source): Layout;
  /** The folder that the agent may read and write through `from` and `to`. */
  memoryFolder(home: string): string;
  /** Its skill, or the plugin that offers the tools. */
  skill(home: string): Placement;
  /** What must be moved out of the way of that. Throws if it would be written over. */
  obstacles?(home: string, folder: string): string[];
  /** The plugin that calls the hooks, for a runtime that runs no command by itself. */
  hookPlugin?(home: string): Placement;
  /** What makes it call `launcher hook EVENT NAME`. */
  hookSettings(home: string, launcher: string[]): SettingsEdit[];
  /** What is left for the user to do once the hooks are in place. */
  hookAdvice?: string;
  /** What the user must do before it reads all the memory that is in its home. */
  memoryAdvice?(home: string): string[];
  /** Why hooks that are in place do not run. */
  hooksOff?(home: string): string | undefined;
  /** Where its user sets a variable. */
  variablesGo(home: string): string;
}

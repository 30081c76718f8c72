import type { Command } from "./define.js";

export const FACT_COMMANDS: Record<string, Command> = {};

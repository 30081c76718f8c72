import type { Command } from "./define.js";

export const SECRET_COMMANDS: Record<string, Command> = {};

// How a hook, which must return at once, and the process that saves in the background leave word for each other.
// It is loaded at the end of every turn, so it imports next to nothing.

import { appendFileSync, existsSync, renameSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { bestEffort, onFile } from "../../errors.js";
import { parseObject } from "../../format/json.js";
import { createPrivateFile, makePrivateFolder, textIn, writePrivateFile } from "../../local/private-file.js";
import { isRunning } from "../../local/process.js";

export interface Turn {
  runtime: string;
  session?: string | undefined;
  /** Sync even if nothing has changed here. */
  pulls?: boolean;
  /** Milliseconds since 1970. */
  at: number;
}

/** A process id may be reused after a restart, so a saver must also have been heard from this lately. */
export const SAVER_SILENCE_MS = 60_000;
const MAX_NOTICES_LENGTH = 65_536;

const turnsIn = (lines: string[]): Turn[] => lines.flatMap((line) => (parseObject(line) as Turn | null) ?? []);

export class Mailbox {
  readonly #folder: string;

  constructor(dataDir: string) {
    this.#folder = join(dataDir, "hooks");
  }

  addTurn(turn: Turn): void {
    this.#append("turns", JSON.stringify(turn));
  }

  /** Undefined if none waits. */
  lastTurnAt(): number | undefined {
    return this.#changedAt("turns");
  }

  waitingTurns(): Turn[] {
    return turnsIn(this.#textOf("turns").split("\n"));
  }

  takeTurns(): Turn[] {
    return turnsIn(this.#take("turns"));
  }

  /** Another process that will see to the turns. */
  hasOtherSaver(): boolean {
    const pid = Number(this.#textOf("saver"));
    const heardAt = this.#changedAt("saver") ?? 0;
    return pid !== process.pid && Math.abs(Date.now() - heardAt) < SAVER_SILENCE_MS && isRunning(pid);
  }

  noteSaver(pid: number): void {
    // Not if the folder has been deleted meanwhile.
    if (existsSync(this.#folder)) bestEffort(() => writePrivateFile(this.#path("saver"), String(pid)));
  }

  clearSaver(): void {
    rmSync(this.#path("saver"), { force: true });
  }

  /** For the user, from the next hook of any runtime. */
  addNotice(line: string): void {
    const waiting = this.#textOf("notices");
    if (!waiting.includes(line) && waiting.length < MAX_NOTICES_LENGTH) this.#append("notices", line);
  }

  /** A notice that holds only until the trouble is over. It replaces the one before. */
  setAlarm(line: string | undefined): void {
    rmSync(this.#path("alarm"), { force: true });
    if (line) this.#append("alarm", line);
  }

  takeNotices(): string[] {
    return [...this.#take("alarm"), ...this.#take("notices")];
  }

  rewordNotices(reword: (line: string) => string): void {
    for (const name of ["alarm", "notices"]) for (const line of this.#take(name)) this.#append(name, reword(line));
  }

  #path(name: string): string {
    return join(this.#folder, name);
  }

  #textOf(name: string): string {
    return textIn(this.#path(name)) ?? "";
  }

  #changedAt(name: string): number | undefined {
    return statSync(this.#path(name), { throwIfNoEntry: false })?.mtimeMs;
  }

  #append(name: string, line: string): void {
    onFile("write in", this.#folder, () => {
      makePrivateFolder(this.#folder);
      bestEffort(() => createPrivateFile(this.#path(name), ""));
      appendFileSync(this.#path(name), `${line}\n`, { mode: 0o600 });
    });
  }

  /** By a rename, so that each line goes to one taker, and none that is added meanwhile is dropped. */
  #take(name: string): string[] {
    if (this.#changedAt(name) === undefined) return [];
    const taken = `${name}.${process.pid}`;
    bestEffort(() => renameSync(this.#path(name), this.#path(taken)));
    const lines = this.#textOf(taken).split("\n").filter(Boolean);
    rmSync(this.#path(taken), { force: true });
    return lines;
  }
}

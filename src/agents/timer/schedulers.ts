// How each system's scheduler is told to run a command every hour.
import { join } from "node:path";
import { ColonyMemoryError } from "../../errors.js";
import { shellWord } from "../quoting.js";
import { folderSetBy, inHome } from "../runtimes/folders.js";

/** Starts the scheduler's own program. */
export type Run = (words: string[], input?: string) => { ok: boolean; stdout: string; stderr: string };

export interface Scheduler {
  name: string;
  program: string;
  /** By path. */
  files(command: string[], dataDir: string): Map<string, Buffer>;
  /** Whether it took the timer. */
  register(run: Run, paths: string[], command: string[]): boolean;
  isRegistered(run: Run, command: string[]): boolean;
  /** False too if there was nothing to remove. */
  unregister(run: Run): boolean;
}

const NAME = "colony-memory";
const DESCRIPTION = "Keeps agents' memory safe";
const UNIT = `${NAME}.timer`;
const MINUTE = 17;

const systemdWord = (word: string): string => JSON.stringify(word).replace(/[%$]/g, "$&$&");
const xmlText = (text: string): string => text.replace(/[<>&]/g, (mark) => `&#${mark.charCodeAt(0)};`);

export const systemd: Scheduler = {
  name: "systemd",
  program: "systemctl",
  files(command) {
    const folder = join(folderSetBy("XDG_CONFIG_HOME") ?? inHome(".config"), "systemd", "user");
    // Through sh, as systemd refuses a program whose path holds a quote.
    const service = `[Unit]
Description=${DESCRIPTION}

[Service]
Type=oneshot
ExecStart=/bin/sh ${command.map(systemdWord).join(" ")}
TimeoutStartSec=30min
`;
    const timer = `[Unit]
Description=${DESCRIPTION}, every hour

[Timer]
OnCalendar=hourly
Persistent=true
RandomizedDelaySec=300

[Install]
WantedBy=timers.target
`;
    return new Map([
      [join(folder, `${NAME}.service`), Buffer.from(service)],
      [join(folder, UNIT), Buffer.from(timer)],
    ]);
  },
  register: (run) => run(["--user", "daemon-reload"]).ok && run(["--user", "enable", "--now", UNIT]).ok,
  isRegistered: (run) => run(["--user", "is-active", UNIT]).ok,
  unregister: (run) => run(["--user", "disable", "--now", UNIT]).ok,
};

const domain = (): string => `gui/${process.getuid?.()}`;

export const launchd: Scheduler = {
  name: "launchd",
  program: "launchctl",
  files(command) {
    const plist = `<?xml version="1.0" encoding="UTF-8"?>
<plist version="1.0">
<dict>
  <key>Label</key><string>${NAME}</string>
  <key>ProgramArguments</key>
  <array>${command.map((word) => `<string>${xmlText(word)}</string>`).join("")}</array>
  <key>StartCalendarInterval</key><dict><key>Minute</key><integer>${MINUTE}</integer></dict>
  <key>RunAtLoad</key><true/>
</dict>
</plist>
`;
    return new Map([[inHome("Library", "LaunchAgents", `${NAME}.plist`), Buffer.from(plist)]]);
  },
  register(run, paths) {
    launchd.unregister(run);
    return run(["bootstrap", domain(), ...paths]).ok;
  },
  isRegistered: (run) => run(["print", `${domain()}/${NAME}`]).ok,
  unregister: (run) => run(["bootout", `${domain()}/${NAME}`]).ok,
};

export const taskScheduler: Scheduler = {
  name: "task-scheduler",
  program: "schtasks",
  files([program = "", ...words], dataDir) {
    // Only this form lets a task run on battery, and make up for a run that it missed.
    const task = `\ufeff<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <Triggers>
    <TimeTrigger>
      <Repetition><Interval>PT1H</Interval></Repetition>
      <StartBoundary>2020-01-01T00:${MINUTE}:00</StartBoundary>
    </TimeTrigger>
  </Triggers>
  <Settings>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <StartWhenAvailable>true</StartWhenAvailable>
    <ExecutionTimeLimit>PT30M</ExecutionTimeLimit>
  </Settings>
  <Actions>
    <Exec>
      <Command>${xmlText(program)}</Command>
      <Arguments>${xmlText(words.map((word) => `"${word}"`).join(" "))}</Arguments>
    </Exec>
  </Actions>
</Task>
`;
    return new Map([[join(dataDir, "task.xml"), Buffer.from(task, "utf16le")]]);
  },
  register: (run, paths) => run(["/Create", "/F", "/TN", NAME, "/XML", ...paths]).ok,
  isRegistered: (run) => run(["/Query", "/TN", NAME]).ok,
  unregister: (run) => run(["/Delete", "/F", "/TN", NAME]).ok,
};

export const cron: Scheduler = {
  name: "cron",
  program: "crontab",
  files: () => new Map(),
  register: (run, _, command) => replaceCronLine(run, [cronLine(command)]),
  isRegistered: (run, command) => run(["-l"]).stdout.split("\n").includes(cronLine(command)),
  unregister: (run) => replaceCronLine(run, []),
};

function cronLine(command: string[]): string {
  const line = command.map(shellWord).join(" ").replaceAll("%", "\\%");
  if (line.includes("\n")) throw new ColonyMemoryError("INVALID_CONFIG", "cron cannot run a path with a line break.");
  return `${MINUTE} * * * * ${line} # ${NAME}`;
}

/** The table is replaced whole, so one that could not be read must not be written. */
function replaceCronLine(run: Run, ours: string[]): boolean {
  const { ok, stdout, stderr } = run(["-l"]);
  const hasNoTable = !ok && /^$|no crontab|no such file/i.test(stderr.trim());
  if (!ok && !hasNoTable) return false;
  const lines = stdout ? stdout.replace(/\n$/, "").split("\n") : [];
  const others = lines.filter((line) => !line.endsWith(` # ${NAME}`));
  if (ours.length === 0 && others.length === lines.length) return true;
  return run(["-"], [...others, ...ours].map((line) => `${line}\n`).join("")).ok;
}

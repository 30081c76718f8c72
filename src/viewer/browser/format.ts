const formatter = (options: Intl.DateTimeFormatOptions): ((time: string | number) => string) => {
  const format = new Intl.DateTimeFormat("en-GB", options);
  return (time) => (Number.isNaN(new Date(time).getTime()) ? String(time) : format.format(new Date(time)));
};

const DAY = { day: "numeric", month: "short", year: "numeric" } as const;
const CLOCK = { hour: "2-digit", minute: "2-digit" } as const;

export const date = formatter(DAY);
export const weekday = formatter({ ...DAY, weekday: "long" });
export const clock = formatter(CLOCK);
export const moment = formatter({ ...DAY, ...CLOCK });

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** A command for a POSIX shell, in which stored text stays one inert word. */
export function commandLine(words: string[], flags: Record<string, string>): string {
  const quoted = (value: string): string =>
    /^[\w./:@+-]+$/.test(value) ? value : `'${value.replaceAll("'", "'\\''")}'`;
  const options = Object.entries(flags).map(
    ([flag, value]) => `--${flag}${value.startsWith("-") ? "=" : " "}${quoted(value)}`,
  );
  return ["colony-memory", ...words.map(quoted), ...options].join(" ");
}

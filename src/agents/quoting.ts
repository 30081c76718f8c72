// One word of a command, for each thing that reads commands.

export function shellWord(word: string): string {
  return /^[\w@+:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** PowerShell takes typographic quotes for plain ones. */
export function powerShellWord(word: string): string {
  return `'${word.replace(/['‘’‚‛]/g, "$&$&")}'`;
}

/** For a person to paste into this system's shell. */
export function commandLine(words: string[]): string {
  if (process.platform !== "win32") return words.map(shellWord).join(" ");
  return words.map((word) => (/^[\w:.\\/-]+$/.test(word) ? word : powerShellWord(word))).join(" ");
}

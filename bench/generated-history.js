import fc from "fast-check";

/** An agent that edits and appends inside four large files. The lines are taken from `notebook`, by a fixed seed. */
export function* generatedVersions(notebook, count) {
  const lines = Object.values(notebook).flatMap((text) => text.split("\n"));
  const dice = fc.sample(fc.noBias(fc.nat()), { seed: 1, numRuns: count * 20 });
  const roll = (sides) => dice.pop() % sides;
  const size = Math.floor(lines.length / 8);
  const files = [0, 1, 2, 3].map((file) => lines.slice(file * size, (file + 1) * size));
  const fresh = (length) => {
    const start = 4 * size + roll(4 * size - length);
    return lines.slice(start, start + length);
  };
  for (let version = 0; version < count; version++) {
    for (let touched = roll(3); touched >= 0; touched--) {
      const file = files[roll(4)];
      file.splice(roll(file.length), 1 + roll(8), ...fresh(4));
      file.push(...fresh(1 + roll(10)));
    }
    yield Object.fromEntries(files.map((file, index) => [`memory-${index}.md`, file.join("\n")]));
  }
}

// Runs under a cap of 512 MB that the kernel enforces, and tells how each run ended.
import { attempt } from "./measure.js";
import { printTable } from "./support.js";

const CAP_MB = 512;
/** V8 cannot see that limit, and would put off collecting garbage until it was too late. */
const HEAP_MB = 400;

/** As `attempt`, with an `outcome`: `ok`, an error's code, or how it died. Any but those `expected` fails the benchmark. */
export async function capped([node, ...words], agent, input, expected = ["ok"]) {
  const limited = ["sh", "-c", `ulimit -d ${CAP_MB * 1024} && exec "$@"`, "sh"];
  const result = await attempt([...limited, node, `--max-old-space-size=${HEAP_MB}`, ...words], agent, input);
  const outcome = outcomeOf(result);
  if (expected.includes(outcome)) return { ...result, outcome: `\`${outcome}\`` };
  process.exitCode = 1;
  return { ...result, outcome: `FAILED: ${outcome}` };
}

function outcomeOf({ code, stdout, stderr }) {
  if (code === 0) return "ok";
  if (stdout.startsWith('{"status":"error"')) return JSON.parse(stdout).error.code;
  return /^error (\w+):/m.exec(stderr)?.[1] ?? `died (${code})`;
}

export function printCapped(header, rows) {
  console.log(`The cap is \`ulimit -d\` at ${CAP_MB} MiB, with \`--max-old-space-size=${HEAP_MB}\`.\n`);
  printTable(header, rows);
}
